// SPDX-License-Identifier: Apache-2.0

#include "nuclei/tiles/tiles.h"

#include "nuclei/tiles/checkpoint.h"
#include "nuclei/network/network.h"
#include "nuclei/painting/painting.h"
#include "nuclei/tiles/seams.h"
#include "nuclei/tiles/store.h"
#include "cudaseg/runtime/fingerprint.h"

namespace cudaseg::nuclei
{
namespace
{
/** The parameters, given or estimated, that all tiles share. */
std::string
DescribeJob(const NucleusSource & source, const Setting & setting, const NucleusStorage & storage)
{
  std::string text = storage.imageVersion;
  const auto add = [&](auto... values) { (text.append(reinterpret_cast<const char *>(&values), sizeof(values)), ...); };
  add(source.width, source.height, source.bands, source.hasProbability, setting.grid.x.step, setting.grid.y.step);
  add(setting.stain, setting.white, setting.seed, setting.leastRadius, setting.greatestRadius);
  add(setting.model.energy.isBorder, setting.model.energy.threshold);
  const Network network = NetworkFor(setting.stain != Stain::Fluorescence && !source.hasProbability);
  add(Fingerprint(network.words, network.count * sizeof(uint32_t), 1));
  return text;
}

/** Covers all that the search of a tile takes from the image, the mask and the probability map. The planes have the
 * same bytes on every back end and for any size of the reads, so a run may go on elsewhere or with another budget. */
uint64_t
FingerprintOf(Context & context, const Planes & planes)
{
  const std::array<int64_t, 3> facts{ planes.box.x, planes.box.y, planes.areCounts ? 1 : 0 };
  uint64_t                     hash = Fingerprint(facts.data(), sizeof(facts), 1);
  std::vector<char>            piece(size_t{ 1 } << 18);
  const auto                   add = [&](const auto & plane) {
    for (size_t done = 0; done < plane.Bytes(); done += piece.size())
    {
      const size_t bytes = std::min(piece.size(), plane.Bytes() - done);
      context.CopyOut(piece.data(), reinterpret_cast<const char *>(plane.Data()) + done, bytes);
      hash = MixFingerprint(hash, Fingerprint(piece.data(), bytes, 1));
    }
  };
  add(planes.first);
  add(planes.green);
  add(planes.blue);
  add(planes.probability);
  add(planes.presence);
  return hash;
}

/** Reads a tile with its halo, and has `find` give its records. A tile that is known to be empty is not read. */
template <typename TFind>
std::vector<Record>
FindInTile(Context &             context,
           const NucleusSource & source,
           const Setting &       setting,
           const Box &           tile,
           const TFind &         find)
{
  const Grid & grid = setting.grid;
  const Box    whole = grid.Whole();
  if (source.isEmpty && source.isEmpty(grid.SourceOf(tile.Grown(SeamMargin).Within(whole))))
  {
    return {};
  }
  std::vector<Record> found = [&] {
    Planes planes(context, source, setting.stain, grid, tile.Grown(HaloFor(setting.stain)).Within(whole));
    return find(planes);
  }();
  CropToTile(tile, found);
  if (tile.Count() < whole.Count())
  {
    TrimHostPool(0); // Tiles differ in what they need, and the pool would keep some of every size.
  }
  return found;
}

/** Holds the records that later tiles may still repeat or overlap, and passes on the others with their areas. */
class Frontier
{
public:
  Frontier(Context & context, const NucleusSource & source, Store & store)
    : m_Context(context)
    , m_Source(source)
    , m_Store(store)
  {}

  void
  Add(const Box & tile, const std::vector<Record> & found)
  {
    Join(tile, found, m_Pending);
  }

  /** Measures and stores the records that are final once all tiles above this working row have been added. */
  void
  Advance(int64_t row)
  {
    const Grid &  grid = m_Store.GetGrid();
    const bool    isLast = row >= grid.y.Count();
    const int64_t settled = row - SeamMargin - Reach;
    const int64_t measured = isLast ? m_Source.height : settled * grid.y.step / Axis::One;
    std::sort(m_Pending.begin(), m_Pending.end());
    Measure(m_Context, m_Source, grid, { 0, m_Measured, m_Source.width, measured - m_Measured }, m_Pending);
    m_Measured = measured;

    const int64_t complete = (measured * Axis::One / grid.y.step - Reach) * Steps;
    auto          record = m_Pending.begin();
    for (; record != m_Pending.end() && (isLast || record->y < complete); ++record)
    {
      if (record->area > 0)
      {
        m_Store.Append(*record);
      }
    }
    m_Pending.erase(m_Pending.begin(), record);
  }

private:
  Context &             m_Context;
  const NucleusSource & m_Source;
  Store &               m_Store;
  std::vector<Record>   m_Pending;
  int64_t               m_Measured = 0; ///< The number of the image's rows that have been measured.
};
} // namespace

std::vector<Box>
TilesOf(const Grid & grid)
{
  const Box        whole = grid.Whole();
  std::vector<Box> tiles;
  for (int64_t y = 0; y < whole.height; y += TileSize)
  {
    for (int64_t x = 0; x < whole.width; x += TileSize)
    {
      tiles.push_back(Box{ x, y, TileSize, TileSize }.Within(whole));
    }
  }
  return tiles;
}

std::vector<Record>
SearchTile(Context & context, const NucleusSource & source, const Setting & setting, const Box & tile, Detector detect)
{
  return FindInTile(context, source, setting, tile, [&](Planes & planes) { return detect(context, planes, setting); });
}

std::shared_ptr<const Store>
JoinTiles(Context &                                               context,
          const NucleusSource &                                   source,
          const Setting &                                         setting,
          const std::function<std::vector<Record>(const Box &)> & found,
          const std::string &                                     scratchDirectory)
{
  const Grid & grid = setting.grid;
  const Box    whole = grid.Whole();
  const auto   store =
    std::make_shared<Store>(grid, scratchDirectory, std::array{ setting.leastRadius, setting.greatestRadius });
  Frontier     frontier(context, source, *store);
  const double start = context.PhaseEnd();
  int64_t      done = 0;
  for (const Box & tile : TilesOf(grid))
  {
    done += tile.Count();
    context.BeginPhase(start + (0.98 - start) * static_cast<double>(done) / static_cast<double>(whole.Count()));
    frontier.Add(tile, found(tile));
    if (tile.Right() == whole.width)
    {
      frontier.Advance(tile.y + TileSize);
    }
  }
  return store;
}

std::shared_ptr<const Store>
SearchTiles(Context &              context,
            const NucleusSource &  source,
            const Setting &        setting,
            const NucleusStorage & storage,
            Detector               detect)
{
  std::optional<Checkpoint> checkpoint;
  if (!storage.checkpoint.empty())
  {
    checkpoint.emplace(storage.checkpoint, DescribeJob(source, setting, storage));
    if (checkpoint->WasEmptied() && storage.note)
    {
      storage.note(
        "the checkpoint '" + storage.checkpoint +
        "' is of version 1, which does not show the pixels that its tiles came from, so they are searched again");
    }
  }
  const auto recallOrDetect = [&](Planes & planes) {
    if (!checkpoint)
    {
      return detect(context, planes, setting);
    }
    const uint64_t inputs = FingerprintOf(context, planes);
    if (auto recalled = checkpoint->Recall(inputs))
    {
      return std::move(*recalled);
    }
    std::vector<Record> found = detect(context, planes, setting);
    checkpoint->Keep(inputs, found);
    return found;
  };
  const auto search = [&](const Box & tile) { return FindInTile(context, source, setting, tile, recallOrDetect); };
  return JoinTiles(context, source, setting, search, storage.scratchDirectory);
}
} // namespace cudaseg::nuclei
