// SPDX-License-Identifier: Apache-2.0

#include "nuclei/tiles/tiles.h"

#include "nuclei/tiles/checkpoint.h"
#include "nuclei/network/network.h"
#include "nuclei/painting/painting.h"
#include "nuclei/tiles/seams.h"
#include "nuclei/tiles/store.h"
#include "cudaseg/runtime/fingerprint.h"
#include "cudaseg/runtime/memory.h"

#include <deque>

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
  // The hash is of pieces of this size. A device sends a whole plane at once, so that it is waited for less often.
  constexpr size_t  Piece = size_t{ 1 } << 18;
  std::vector<char> copy;
  const auto        add = [&](const auto & plane) {
    copy.resize(context.OnDevice() ? plane.Bytes() : 0);
    context.CopyOut(copy.data(), plane.Data(), copy.size());
    const char * const bytes = context.OnDevice() ? copy.data() : reinterpret_cast<const char *>(plane.Data());
    for (size_t done = 0; done < plane.Bytes(); done += Piece)
    {
      hash = MixFingerprint(hash, Fingerprint(bytes + done, std::min(Piece, plane.Bytes() - done), 1));
    }
  };
  add(planes.first);
  add(planes.green);
  add(planes.blue);
  add(planes.probability);
  add(planes.presence);
  return hash;
}

/** A CPU takes one tile, which is what its budget allows. A device takes as many as half of its memory holds. */
size_t
TilesAtOnce(const Context & context, Stain stain)
{
  constexpr uint64_t Most = 8;
  constexpr uint64_t BytesForPixel = 100; // It covers both views of the network, and what the pool keeps between steps.
  const auto         side = static_cast<uint64_t>(TileSize + 2 * HaloFor(stain));
  return context.OnDevice() ? std::clamp<uint64_t>(UsableDeviceMemory() / 2 / (side * side * BytesForPixel), 1, Most)
                            : 1;
}

/** Searches a list of tiles batch by batch, and gives out their records one tile at a time. */
class TileSearch
{
public:
  /** `checkpoint` may be null. */
  TileSearch(Context &             context,
             const NucleusSource & source,
             const Setting &       setting,
             std::vector<Box>      tiles,
             Checkpoint *          checkpoint,
             Detector              detect)
    : m_Context(context)
    , m_Source(source.Unmasked())
    , m_Setting(setting)
    , m_Tiles(std::move(tiles))
    , m_Checkpoint(checkpoint)
    , m_Detect(detect)
    , m_TilesAtOnce(m_Tiles.size() > 1 ? TilesAtOnce(context, setting.stain) : 1)
  {}

  /** The records of the next tile of the list. */
  std::vector<Record>
  Next()
  {
    if (m_Found.empty())
    {
      SearchBatch();
    }
    std::vector<Record> records = std::move(m_Found.front());
    m_Found.pop_front();
    CropToTile(m_Tiles[m_Next++], records);
    return records;
  }

private:
  /** Reads tiles with their halos until a batch is full, and searches it. A tile that is known to be empty is not read,
   * and one that the checkpoint has is not searched. */
  void
  SearchBatch()
  {
    const Grid &          grid = m_Setting.grid;
    std::vector<Planes>   batch;
    std::vector<size_t>   places; // Where in m_Found each tile of the batch belongs.
    std::vector<uint64_t> fingerprints;
    do
    {
      const Box & tile = m_Tiles[m_Next + m_Found.size()];
      m_Found.emplace_back();
      if (m_Source.isEmpty && m_Source.isEmpty(grid.SourceOf(tile.Grown(SeamMargin).Within(grid.Whole()))))
      {
        continue;
      }
      Planes planes(
        m_Context, m_Source, m_Setting.stain, grid, tile.Grown(HaloFor(m_Setting.stain)).Within(grid.Whole()));
      const uint64_t fingerprint = m_Checkpoint != nullptr ? FingerprintOf(m_Context, planes) : 0;
      if (auto recalled = m_Checkpoint != nullptr ? m_Checkpoint->Recall(fingerprint) : std::nullopt)
      {
        m_Found.back() = std::move(*recalled);
        continue;
      }
      batch.push_back(std::move(planes));
      places.push_back(m_Found.size() - 1);
      fingerprints.push_back(fingerprint);
    } while (!batch.empty() && batch.size() < m_TilesAtOnce && m_Next + m_Found.size() < m_Tiles.size());

    if (!batch.empty())
    {
      std::vector<std::vector<Record>> found = m_Detect(m_Context, batch, m_Setting);
      for (size_t i = 0; i < batch.size(); ++i)
      {
        if (m_Checkpoint != nullptr)
        {
          m_Checkpoint->Keep(fingerprints[i], found[i]);
        }
        m_Found[places[i]] = std::move(found[i]);
      }
      batch.clear();
    }
    if (m_Tiles.front().Count() < grid.Whole().Count())
    {
      TrimHostPool(0); // Tiles differ in what they need, and the pool would keep some of every size.
    }
  }

  Context &                       m_Context;
  NucleusSource                   m_Source;
  const Setting &                 m_Setting;
  std::vector<Box>                m_Tiles;
  Checkpoint *                    m_Checkpoint;
  Detector                        m_Detect;
  size_t                          m_TilesAtOnce;
  size_t                          m_Next = 0; ///< The tile that Next gives next.
  std::deque<std::vector<Record>> m_Found; ///< The records of that tile, and of those after it that have been searched.
};

/** Keeps the records whose centre lies in the source's region, if it has one, and flags those that reach out of it. */
std::vector<Record>
WithinRegion(const NucleusSource & source, const Grid & grid, std::vector<Record> records)
{
  if (!source.region)
  {
    return records;
  }
  const auto pixel = [](int32_t centre, const Axis & axis) {
    return std::clamp<int64_t>(static_cast<int64_t>(centre * (axis.Ratio() / Steps)), 0, axis.size - 1);
  };
  std::vector<Record> kept;
  for (Record & record : records)
  {
    if (source.region->covers({ pixel(record.x, grid.x), pixel(record.y, grid.y), 1, 1 }))
    {
      record.isNearAbsence |= source.region->covers(PolygonOf(record, grid).box.Within(source.Whole())) ? 0 : 1;
      kept.push_back(record);
    }
  }
  return kept;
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
SearchTile(Context & context, const NucleusSource & source, const Setting & setting, const Box & tile)
{
  return TileSearch(context, source, setting, { tile }, nullptr, Detect).Next();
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
    frontier.Add(tile, WithinRegion(source, grid, found(tile)));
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
  TileSearch search(context, source, setting, TilesOf(setting.grid), checkpoint ? &*checkpoint : nullptr, detect);
  return JoinTiles(context, source, setting, [&](const Box &) { return search.Next(); }, storage.scratchDirectory);
}
} // namespace cudaseg::nuclei
