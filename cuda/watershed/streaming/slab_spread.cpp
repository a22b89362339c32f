// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/slab_spread.h"

#include "watershed/streaming/spreading.h"

namespace cudaseg::watershed
{
std::vector<uint32_t>
SharedPositions(const std::vector<uint64_t> & list, const std::vector<uint64_t> & other)
{
  std::vector<uint32_t> positions;
  for (size_t i = 0, j = 0; i < list.size() && j < other.size();)
  {
    const uint64_t own = list[i];
    const uint64_t theirs = other[j];
    if (own == theirs)
    {
      positions.push_back(static_cast<uint32_t>(i));
    }
    i += own <= theirs ? 1 : 0;
    j += theirs <= own ? 1 : 0;
  }
  return positions;
}

SlabSpread::SlabSpread(const std::string & scratchDirectory, int64_t slabs, int64_t mostNodes)
  : m_Values(scratchDirectory, slabs, mostNodes)
  , m_Links(scratchDirectory, slabs, mostNodes)
  , m_Shared(scratchDirectory, 2 * slabs, mostNodes)
{}

void
SlabSpread::Add(Part part, const std::vector<uint64_t> & next)
{
  const std::vector<uint32_t> below = SharedPositions(part.nodes, m_Carried.nodes);
  for (size_t i = 0; i < below.size(); ++i)
  {
    part.values[below[i]] = std::min(part.values[below[i]], m_Carried.values[i]);
  }
  for (Pass & pass : m_Carried.passes)
  {
    pass = PassOf(below[FirstOf(pass)], below[SecondOf(pass)], pass.height);
  }
  std::vector<Pass> passes(part.passes.size() + m_Carried.passes.size());
  std::merge(part.passes.begin(),
             part.passes.end(),
             m_Carried.passes.begin(),
             m_Carried.passes.end(),
             passes.begin(),
             [](const Pass & a, const Pass & b) { return a.height < b.height; });
  part.passes = std::vector<Pass>();

  const std::vector<uint32_t> above = SharedPositions(part.nodes, next);
  std::vector<uint8_t>        isOpen(part.nodes.size());
  std::vector<uint32_t>       openRanks(part.nodes.size());
  for (uint32_t rank = 0; rank < above.size(); ++rank)
  {
    isOpen[above[rank]] = 1;
    openRanks[above[rank]] = rank;
  }
  const SpreadingForest forest(part.nodes.size(), passes, isOpen);
  forest.SpreadUp(part.values);

  m_Carried = {};
  for (const uint32_t node : above)
  {
    m_Carried.nodes.push_back(part.nodes[node]);
    m_Carried.values.push_back(part.values[node]);
  }
  for (const Pass & link : forest.links)
  {
    if (isOpen[FirstOf(link)] != 0)
    {
      m_Carried.passes.push_back(PassOf(openRanks[FirstOf(link)], openRanks[SecondOf(link)], link.height));
    }
  }
  m_Values.Put(m_Slabs, part.values);
  m_Links.Put(m_Slabs, forest.links);
  m_Shared.Put(2 * m_Slabs, below);
  m_Shared.Put(2 * m_Slabs + 1, above);
  ++m_Slabs;
}

void
SlabSpread::Finish(Context & context)
{
  m_Carried = {};
  std::vector<uint64_t> later;
  for (int64_t slab = m_Slabs - 1; slab >= 0; --slab, context.Tick())
  {
    std::vector<uint64_t> values = m_Values.Get(slab);
    if (slab + 1 < m_Slabs)
    {
      const std::vector<uint32_t> here = m_Shared.Get(2 * slab + 1);
      const std::vector<uint32_t> there = m_Shared.Get(2 * slab + 2);
      for (size_t i = 0; i < here.size(); ++i)
      {
        values[here[i]] = later[there[i]];
      }
    }
    SpreadingForest(m_Links.Get(slab)).SpreadDown(values);
    m_Values.Put(slab, values);
    later = std::move(values);
  }
}
} // namespace cudaseg::watershed
