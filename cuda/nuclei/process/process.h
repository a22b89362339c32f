// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/pyramid.h"
#include "nuclei/process/description.h"
#include "nuclei/tiles/overlaps.h"
#include "primitives/work_list.h"

#include <utility>

/** The core of the search: simulated annealing by birth and death on each tile. Each iteration adds ellipses at random,
 * improves all by a local search, and removes those that fit badly or overlap better ones. */
namespace cudaseg::nuclei
{
/** What a pass over one tile counts. */
struct Tally
{
  uint32_t kept;
  uint32_t newcomers; ///< Those of the kept that are newborn.
};

/** The state of the process on one tile. */
struct Population
{
  Round       round;
  uint32_t    left; ///< The first cell's column on the whole grid.
  uint32_t    top;
  uint32_t *  cells; ///< The fertile ones: each has a row, a column, and a rate of birth out of 255.
  uint64_t *  overlaps;
  Tally *     tally;
  Candidate * candidates = nullptr; ///< The survivors, and then any newborns.
  Candidate * spare = nullptr;      ///< It has as much room.
  int64_t     room = 0;
  int64_t     cellCount = 0;
  int64_t     survivors = 0;
  int64_t     newborns = 0;
  bool        isSettled = false;
  int64_t     count = 0; ///< The items of the pass that this copy was made for.
};

/** Runs the process on a batch of tiles in step. Each tile stops by its own counts, and then takes no further part. The
 * candidates are in an arbitrary order, on which no result depends (see docs/internals/proofs.md). */
template <typename TExecutor>
class Process
{
public:
  Process(TExecutor executor, const Fields & fields, const Setting & setting)
    : m_Executor(executor)
    , m_Context(executor.context)
    , m_Model(setting.model)
    , m_Births(m_Model.births)
    , m_Cells(m_Context, ListOf(fields.All(), [](const Field & field) { return CellsIn(field.box); }))
    , m_Tallies(m_Context, static_cast<int64_t>(fields.All().size()))
    , m_Overlaps(m_Context,
                 ListOf(fields.All(), [](const Field & field) { return field.box.Grown(MapMargin).Count(); }))
    , m_Candidates(m_Context, {})
  {
    m_Tallies.Zero();
    for (const Field & field : fields.All())
    {
      const size_t tile = m_Tiles.size();
      m_Tiles.push_back({ { field.map,
                            field.votes,
                            m_Model.energy,
                            setting.leastRadius * Steps,
                            setting.greatestRadius * Steps,
                            setting.seed,
                            0,
                            m_Model.beta,
                            0,
                            m_Model.overlapWeight,
                            m_Model.freeOverlap },
                          static_cast<uint32_t>(field.box.x / CellSize),
                          static_cast<uint32_t>(field.box.y / CellSize),
                          m_Cells.Of(tile),
                          m_Overlaps.Of(tile),
                          m_Tallies.Data() + tile });
      ListCells(m_Tiles.back(), field.box);
    }
    TakeTallies([](Population & tile, Tally tally) {
      tile.cellCount = tally.kept;
      tile.isSettled = tally.kept == 0;
    });
    if (!AreAllSettled())
    {
      m_Context.Fill(m_Overlaps.All().Data(), 0xff, m_Overlaps.All().Bytes());
    }
  }

  /** Runs iterations until the candidates stop changing. `kill()` is the death step. */
  template <typename TKill>
  void
  Anneal(const TKill & kill)
  {
    while (!AreAllSettled())
    {
      AddNewborns();
      kill();
      ListSurvivors();
      TakeTallies([&](Population & tile, Tally tally) { EndIteration(tile, tally); });
      m_Births *= m_Model.birthsFactor;
    }
  }

  /** The death step, in which order plays no part. Newborns are first tested against the survivors alone, so that a
   * newborn that is going to die cannot kill another by overlapping it. */
  void
  ApplyDeathsInParallel()
  {
    MarkOverlaps(m_Executor, Unsettled(SurvivorsOf));
    ApplyDeaths(m_Executor, Unsettled(NewbornsOf));
    MarkOverlaps(m_Executor, Unsettled(NewbornsOf));
    ApplyDeaths(m_Executor, Unsettled(CandidatesOf));
  }

  /** Each tile's survivors, and then any newborns. Births are rarer where its overlap map has a key of the iteration
   * before. */
  std::vector<Group>
  Candidates() const
  {
    return ListOf(m_Tiles, CandidatesOf);
  }

  // These are public only because nvcc allows no lambda for the device in a private function.

  /** Lists and tallies the cells in which the network sees a nucleus. */
  void
  ListCells(const Population & tile, const Box & box)
  {
    const Activations votes = tile.round.votes.cells;
    const auto        columns = static_cast<uint32_t>(DivideUp(box.width, CellSize));
    const float       faintest = m_Model.faintestBirth;
    ForEachAppending(m_Executor,
                     "nuclei: fertile cells",
                     CellsIn(box),
                     { tile.cells, &tile.tally->kept },
                     [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
                       const uint32_t row = static_cast<uint32_t>(i) / columns;
                       const uint32_t column = static_cast<uint32_t>(i) % columns;
                       uint8_t        most = 0;
                       for (uint32_t quarter = 0; quarter < 4; ++quarter)
                       {
                         const auto x = static_cast<int>(2 * column + quarter % 2);
                         most = Max(most, votes.At(x, static_cast<int>(2 * row + quarter / 2))[Confidence]);
                       }
                       const auto rate = static_cast<uint32_t>(255 * Clamp(ChanceOf(most) / faintest - 1, 0.0F, 1.0F));
                       append.If(rate > 0, row << 20 | column << 8 | rate);
                     });
  }

  /** Adds ellipses by a Poisson process whose rate follows the network's confidence, and then runs everyone's local
   * search. The newborns are in the spare list until the poor ones have been dropped. */
  void
  AddNewborns()
  {
    MakeRoom();
    const float open = m_Births / 255;
    const float covered = open * m_Model.coveredBirths;
    const auto  cells = PassOver([](const Population & tile) { return tile.cellCount; });
    ForEachInTiles<2048>(m_Executor, "nuclei: birth", cells, [=] CUDASEG_LAMBDA(const Population & tile, int64_t i) {
      const Round &  round = tile.round;
      const uint32_t row = tile.cells[i] >> 20;
      const uint32_t column = tile.cells[i] >> 8 & 0xfff;
      const auto     x = static_cast<int32_t>(column * CellSize + MapMargin);
      const auto     y = static_cast<int32_t>(row * CellSize + MapMargin);
      const auto     rate = static_cast<float>(tile.cells[i] & 255);
      const float    u = UnitOf(round.Random(RandomUse::Birth, tile.left + column, tile.top + row).a);
      if (u < rate * open &&
          (u < rate * covered || !round.IsOfLastIteration(tile.overlaps[(y + 2) * round.map.stride + x + 2])))
      {
        tile.spare[Atomic<TExecutor>::Add(&tile.tally->kept, 1U)] =
          round.Newborn(round.Random(RandomUse::Mark, tile.left + column, tile.top + row), x, y);
      }
    });
    CountNewborns();
    const std::vector<Group> born =
      Unsettled([](const Population & tile) { return Group{ tile.round, tile.spare, tile.newborns, tile.overlaps }; });
    if (!m_Model.energy.isBorder)
    {
      ForEachInTiles<64>(m_Executor, "nuclei: follow votes", born, [] CUDASEG_LAMBDA(const Group & group, int64_t i) {
        group.round.FollowVotes(group.candidates[i]);
      });
      DropPoorNewborns();
      return;
    }
    SearchLocally(m_Executor, born, m_Model.newbornSteps, /* areNew */ true);
    DropPoorNewborns();
    SearchLocally(m_Executor, Unsettled(SurvivorsOf), m_Model.survivorSteps, /* areNew */ false);
    SearchLocally(m_Executor, Unsettled(NewbornsOf), m_Model.keptNewbornSteps, /* areNew */ false);
  }

  /** Drops the newborns whose energy is still poor. Most are far from any nucleus, and not worth a long search. */
  void
  DropPoorNewborns()
  {
    const float poorEnergy = m_Model.poorEnergy;
    const auto  born = PassOver([](const Population & tile) { return tile.newborns; });
    ForEachInTiles<2048>(
      m_Executor, "nuclei: drop poor newborns", born, [=] CUDASEG_LAMBDA(const Population & tile, int64_t i) {
        if (tile.spare[i].energy < poorEnergy)
        {
          tile.candidates[tile.survivors + Atomic<TExecutor>::Add(&tile.tally->kept, 1U)] = tile.spare[i];
        }
      });
    CountNewborns();
  }

  /** Copies the living to the spare list, and tallies them. */
  void
  ListSurvivors()
  {
    const auto all = PassOver([](const Population & tile) { return tile.survivors + tile.newborns; });
    ForEachInTiles<2048>(m_Executor, "nuclei: survivors", all, [] CUDASEG_LAMBDA(const Population & tile, int64_t i) {
      if (tile.candidates[i].isAlive != 0)
      {
        tile.spare[Atomic<TExecutor>::Add(&tile.tally->kept, 1U)] = tile.candidates[i];
        if (i >= tile.survivors)
        {
          Atomic<TExecutor>::Add(&tile.tally->newcomers, 1U);
        }
      }
    });
  }

private:
  static int64_t
  CellsIn(const Box & box)
  {
    return DivideUp(box.width, CellSize) * DivideUp(box.height, CellSize);
  }

  static Group
  SurvivorsOf(const Population & tile)
  {
    return { tile.round, tile.candidates, tile.survivors, tile.overlaps };
  }

  static Group
  NewbornsOf(const Population & tile)
  {
    return { tile.round, tile.candidates + tile.survivors, tile.newborns, tile.overlaps };
  }

  static Group
  CandidatesOf(const Population & tile)
  {
    return { tile.round, tile.candidates, tile.survivors + tile.newborns, tile.overlaps };
  }

  bool
  AreAllSettled() const
  {
    return std::all_of(m_Tiles.begin(), m_Tiles.end(), [](const Population & tile) { return tile.isSettled; });
  }

  /** The value of `function` for each tile that has not stopped. */
  template <typename TFunction>
  auto
  Unsettled(const TFunction & function) const
  {
    std::vector<Population> tiles;
    std::copy_if(m_Tiles.begin(), m_Tiles.end(), std::back_inserter(tiles), [](const Population & tile) {
      return !tile.isSettled;
    });
    return ListOf(tiles, function);
  }

  /** The tiles that have not stopped, for a pass over `countOf(tile)` items of each. */
  template <typename TCountOf>
  std::vector<Population>
  PassOver(const TCountOf & countOf) const
  {
    return Unsettled([&](Population tile) {
      tile.count = countOf(tile);
      return tile;
    });
  }

  /** Waits once for all tallies, calls `take(tile, tally)` for each tile that has not stopped, and clears them. */
  template <typename TTake>
  void
  TakeTallies(const TTake & take)
  {
    std::vector<Tally> tallies(m_Tiles.size());
    m_Context.CopyOut(tallies.data(), m_Tallies.Data(), m_Tallies.Bytes());
    m_Tallies.Zero();
    for (size_t i = 0; i < m_Tiles.size(); ++i)
    {
      if (!m_Tiles[i].isSettled)
      {
        take(m_Tiles[i], tallies[i]);
      }
    }
  }

  void
  CountNewborns()
  {
    TakeTallies([](Population & tile, Tally tally) { tile.newborns = tally.kept; });
  }

  /** Makes each tile's lists long enough for its survivors and for a newborn in each fertile cell. */
  void
  MakeRoom()
  {
    const auto needOf = [](const Population & tile) { return tile.survivors + (tile.isSettled ? 0 : tile.cellCount); };
    if (std::all_of(m_Tiles.begin(), m_Tiles.end(), [&](const Population & tile) { return needOf(tile) <= tile.room; }))
    {
      return;
    }
    std::for_each(m_Tiles.begin(), m_Tiles.end(), [&](Population & tile) { tile.room = needOf(tile) * 5 / 4; });
    TileArrays<Candidate> lists(m_Context, ListOf(m_Tiles, [](const Population & tile) { return 2 * tile.room; }));
    for (size_t i = 0; i < m_Tiles.size(); ++i)
    {
      Population & tile = m_Tiles[i];
      m_Context.Copy(lists.Of(i), tile.candidates, tile.survivors * sizeof(Candidate));
      tile.candidates = lists.Of(i);
      tile.spare = tile.candidates + tile.room;
    }
    m_Candidates = std::move(lists);
  }

  /** Takes up the list of survivors, decides whether the tile stops, and cools it. */
  void
  EndIteration(Population & tile, Tally tally) const
  {
    const int64_t changes = tally.newcomers + tile.survivors - (tally.kept - tally.newcomers);
    const auto    iterations = static_cast<int>(++tile.round.iteration);
    std::swap(tile.candidates, tile.spare);
    tile.survivors = tally.kept;
    tile.newborns = 0;
    tile.isSettled =
      iterations >= m_Model.mostIterations ||
      (iterations >= m_Model.leastIterations && (changes == 0 || tile.survivors > m_Model.stopRatio * changes));
    tile.round.beta *= m_Model.betaFactor;
    tile.round.logDelta += m_Model.logDeltaStep;
  }

  TExecutor               m_Executor;
  Context &               m_Context;
  const Model &           m_Model;
  float                   m_Births;
  TileArrays<uint32_t>    m_Cells;
  Buffer<Tally>           m_Tallies;
  TileArrays<uint64_t>    m_Overlaps;
  TileArrays<Candidate>   m_Candidates;
  std::vector<Population> m_Tiles;
};

/** Searches the tiles' planes at their own scale. */
template <typename TExecutor>
std::vector<std::vector<Record>>
DetectAtScale(TExecutor executor, std::vector<Planes> & tiles, const Setting & setting)
{
  const Fields       fields(executor, tiles, setting);
  Process<TExecutor> process(executor, fields, setting);
  process.Anneal([&] { process.ApplyDeathsInParallel(); });
  std::vector<std::vector<Record>> found = Describe(executor, fields, process.Candidates(), setting);
  ParallelFor(
    executor.context, static_cast<int64_t>(found.size()), [&](int64_t tile, int) { DropOverlapping(found[tile]); });
  return found;
}

template <typename TExecutor>
std::vector<std::vector<Record>>
DetectOn(TExecutor executor, std::vector<Planes> & tiles, const Setting & setting)
{
  constexpr float LeastOnCoarserScale = 4.5F; // The scale before has the better view of a smaller mean radius.
  std::vector<std::vector<Record>> found = DetectAtScale(executor, tiles, setting.AtScale(0));
  for (int scale = 1; scale < Scales && setting.greatestRadius > static_cast<float>(LargestRadius << (scale - 1));
       ++scale)
  {
    for (Planes & planes : tiles)
    {
      planes = Halved(executor, planes);
    }
    const std::vector<std::vector<Record>> atScale = DetectAtScale(executor, tiles, setting.AtScale(scale));
    ParallelFor(executor.context, static_cast<int64_t>(found.size()), [&](int64_t tile, int) {
      std::vector<Record> coarser;
      for (const Record & record : atScale[tile])
      {
        coarser.insert(coarser.end(), record.mean >= LeastOnCoarserScale * Steps ? 1 : 0, record.Enlarged(1 << scale));
      }
      MergeCoarser(found[tile], coarser);
      DropOverlapping(found[tile]);
    });
  }
  return found;
}
} // namespace cudaseg::nuclei
