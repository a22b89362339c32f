// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/slab_merger.h"

#include "primitives/bits.h"
#include "watershed/streaming/slab_ranking.h"

#include <queue>

namespace cudaseg::watershed
{
SlabMerger::SlabMerger(const Slabs & slabs, uint64_t basins, ElementType heights, const std::string & scratchDirectory)
  : m_Basins(basins)
  , m_Heights(heights)
  , m_ScratchDirectory(scratchDirectory)
  , m_Parts(slabs, scratchDirectory)
{
  RequireBasinsFitPasses(basins);
}

void
SlabMerger::FindWaterLevels(Context & context)
{
  m_Values = std::make_unique<SlabSpread>(m_ScratchDirectory, m_Parts.Count(), m_Parts.MostBasins());
  for (int64_t slab = 0; slab < m_Parts.Count(); ++slab, context.Tick())
  {
    SlabGraph             part = m_Parts.Get(slab);
    std::vector<uint64_t> lowest(part.basins.size());
    std::transform(part.measures.begin(), part.measures.end(), lowest.begin(), std::mem_fn(&BasinMeasures::floor));
    m_Values->Add({ std::move(part.basins), std::move(lowest), std::move(part.forest) }, m_Parts.Basins(slab + 1));
  }
  m_Values->Finish(context);
}

std::vector<uint64_t>
SlabMerger::RegionsOf(int64_t slab) const
{
  return m_Values && slab < m_Parts.Count() ? m_Values->Values(slab) : m_Parts.Basins(slab);
}

void
SlabMerger::MergeMinor(Context & context, LakeSweep::Rule rule, bool drops, std::vector<bool> & merges, uint64_t bytes)
{
  std::vector<bool> isDropped(m_Basins + 1);
  rule.merge = [&](uint64_t pass) { merges[pass] = true; };
  if (drops)
  {
    rule.isolate = [&](uint64_t region) { isDropped[region] = true; };
  }
  {
    LakeSweep sweep(std::move(rule));
    for (int64_t slab = 0; slab < m_Parts.Count(); ++slab, context.Tick())
    {
      std::vector<uint64_t> next = RegionsOf(slab + 1);
      next = m_Values ? ReplaceByRanks(next.data(), next.size()) : next;
      sweep.Add(m_Parts.Get(slab), RegionsOf(slab), next);
      if (sweep.Waiting() * SlabGraph::BytesPerBasin > bytes) // How many more will wait is not known.
      {
        throw GraphTooLarge(std::to_string(m_Basins), m_Basins * (SlabGraph::BytesPerBasin + 1));
      }
    }
  }
  m_Values.reset();
  NameRegions(context, merges, [&](int64_t slab) {
    std::vector<uint64_t> names = m_Parts.Basins(slab);
    std::replace_if(names.begin(), names.end(), [&](uint64_t basin) { return isDropped[basin]; }, 0);
    return names;
  });
}

void
SlabMerger::NameRegions(Context &                                             context,
                        const std::vector<bool> &                             merges,
                        const std::function<std::vector<uint64_t>(int64_t)> & names)
{
  auto     values = std::make_unique<SlabSpread>(m_ScratchDirectory, m_Parts.Count(), m_Parts.MostBasins());
  uint64_t number = 0;
  for (int64_t slab = 0; slab < m_Parts.Count(); ++slab, context.Tick())
  {
    SlabGraph part = m_Parts.Get(slab);
    size_t    kept = 0;
    for (const Pass & pass : part.forest)
    {
      part.forest[kept] = { pass.basins, 0 };
      kept += merges[number++] ? 1 : 0;
    }
    part.forest.resize(kept);
    values->Add({ std::move(part.basins), names(slab), std::move(part.forest) }, m_Parts.Basins(slab + 1));
  }
  values->Finish(context);
  m_Values = std::move(values);
}

uint64_t
SlabMerger::NumberRegions(Context & context)
{
  m_Firsts.assign(m_Basins / 32 + 1, {});
  for (int64_t slab = 0; slab < m_Parts.Count(); ++slab, context.Tick())
  {
    for (const uint64_t region : RegionsOf(slab))
    {
      m_Firsts[region / 32].flags |= uint32_t{ region != 0 } << region % 32;
    }
  }
  uint32_t count = 0;
  for (Firsts & firsts : m_Firsts)
  {
    firsts.before = count;
    count += CountBits(firsts.flags);
  }
  return count;
}

uint64_t
SlabMerger::NumberOf(uint64_t region) const
{
  const Firsts & firsts = m_Firsts[region / 32];
  return firsts.before + CountBits(firsts.flags & BitsThrough(static_cast<int>(region % 32)));
}

void
SlabMerger::MergeDownTo(Context & context, uint64_t regions, const Labelling & labelling, std::vector<bool> & merges)
{
  std::vector<RankedPass> room;
  room.reserve(labelling.regions);
  std::priority_queue<RankedPass, std::vector<RankedPass>, std::greater<>> highest({}, std::move(room));
  const auto                                                               mergeLowest = [&] {
    merges[highest.top().number] = true;
    highest.pop();
    --regions;
  };
  const auto regionsOf = [this](int64_t slab) { return RegionsOf(slab); };
  RankPassesInSlabs(context, m_Parts, regionsOf, labelling.rank, m_ScratchDirectory, [&](const RankedPass & pass) {
    highest.push(pass);
    if (highest.size() == labelling.regions)
    {
      mergeLowest();
    }
  });
  while (regions > labelling.regions && !highest.empty()) // Each part that the mask cuts off is a region too.
  {
    mergeLowest();
  }
  NameRegions(context, merges, regionsOf);
}

LabelCount
SlabMerger::Merge(Context & context, const Labelling & labelling, uint64_t bytes)
{
  m_Values.reset();
  m_Firsts = std::vector<Firsts>();
  // One bit for each pass, and for each basin one in isDropped and two in m_Firsts.
  const uint64_t flagBytes = (m_Parts.Passes() + 3 * m_Basins) / 8;
  if (flagBytes > bytes)
  {
    throw GraphTooLarge(std::to_string(m_Basins), 2 * flagBytes); // The other half is for the lakes that wait.
  }
  std::vector<bool> merges(m_Parts.Passes());
  if (labelling.level > 0)
  {
    const auto isShallow = [rule = ShallowRule(labelling.level, m_Heights)](const BasinMeasures & lake,
                                                                            uint64_t              height) {
      return lake.voxels == 0 || height <= rule.Brim(lake.floor);
    };
    MergeMinor(context, { isShallow, /* absorbsEarly */ true, {}, {} }, false, merges, bytes - flagBytes);
  }
  if (labelling.minimumSize > 1)
  {
    const auto isSmall = [&](const BasinMeasures & lake, uint64_t) { return lake.voxels < labelling.minimumSize; };
    MergeMinor(context, { isSmall, /* absorbsEarly */ false, {}, {} }, labelling.dropsSmall, merges, bytes - flagBytes);
  }
  uint64_t regions = NumberRegions(context);
  if (labelling.regions > 0 && regions > labelling.regions)
  {
    if (const uint64_t needed = flagBytes + labelling.regions * sizeof(RankedPass); needed > bytes)
    {
      throw GraphTooLarge(std::to_string(m_Basins), needed);
    }
    MergeDownTo(context, regions, labelling, merges);
    regions = NumberRegions(context);
  }
  return { regions, regions };
}

void
SlabMerger::LookUp(int64_t slab, uint64_t * table, size_t count) const
{
  const std::vector<uint64_t> basins = m_Parts.Basins(slab);
  std::vector<uint64_t>       values = RegionsOf(slab);
  for (size_t i = 0; !m_Firsts.empty() && i < values.size(); ++i)
  {
    values[i] = NumberOf(values[i]);
  }
  size_t at = 0;
  for (size_t i = 0; i < count; ++i)
  {
    // Most entries repeat the one before, or follow it.
    at += basins[at] < table[i] && at + 1 < basins.size() ? 1 : 0;
    if (basins[at] != table[i])
    {
      at = 0;
      for (size_t left = basins.size(); left > 1; left -= left / 2)
      {
        at += basins[at + left / 2] <= table[i] ? left / 2 : 0;
      }
    }
    table[i] = values[at];
  }
}
} // namespace cudaseg::watershed
