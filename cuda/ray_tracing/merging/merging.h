// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/loops.h"
#include "ray_tracing/merging/schedule.h"
#include "ray_tracing/merging/scores.h"
#include "ray_tracing/workspace.h"
#include "cudaseg/runtime/error.h"

/** The last stage merges regions in rounds. In a round each region chooses its best neighbour, and joins it if that is
 * the larger, so a small region is never a bridge between two large ones. docs/internals/proofs.md shows why the order
 * of the threads does not matter. */
namespace cudaseg::ray_tracing
{
inline constexpr uint64_t NoChoice = ~uint64_t{};

struct Summarise
{
  Regions regions;

  CUDASEG_HD void
  operator()(int64_t number) const
  {
    const auto       region = static_cast<uint32_t>(number);
    const uint64_t * sums = regions.SumsOf(region);
    float *          summary = regions.SummaryOf(region);
    const auto       area = static_cast<double>(static_cast<int64_t>(sums[Regions::Area]));
    regions.choices[region] = NoChoice;
    summary[Regions::Area] = static_cast<float>(area);
    if (area == 0)
    {
      return;
    }
    const double share = 1 / area;
    const auto   mean = [&](int sum) { return static_cast<double>(static_cast<int64_t>(sums[sum])) * share; };
    double       variance = mean(Regions::Spread);
    for (int c = Regions::Means; c < Regions::Means + regions.channels; ++c)
    {
      summary[c] = static_cast<float>(mean(c));
      variance -= mean(c) * mean(c);
    }
    for (int k = Regions::Palette; k < Regions::Means; ++k)
    {
      summary[k] = static_cast<float>(mean(k));
    }
    summary[Regions::Texture] = static_cast<float>(mean(Regions::Texture));
    summary[Regions::Spread] = sqrtf(Max(static_cast<float>(variance), 0.0F));
  }
};

/** Applies a rule only if the round has merged something. */
template <typename TRule>
struct IfMerged
{
  const Schedule * schedule;
  TRule            rule;

  CUDASEG_HD void
  operator()(int64_t item) const
  {
    if (schedule->hasMerged)
    {
      rule(item);
    }
  }
};

template <typename TExecutor>
struct Choose
{
  Scorer           scorer;
  const Schedule * schedule;

  /** Moves a border's contrast by `share` towards the difference of its regions' means, so that it remembers every
   * scale. A difference that the flux does not bear out is a slope, and counts for less. */
  CUDASEG_HD void
  MoveContrast(Border & border, float share) const
  {
    const Regions & regions = scorer.regions;
    const float     difference =
      sqrtf(scorer.SquaredDifference(regions.SummaryOf(border.Lower()), regions.SummaryOf(border.Higher())));
    const float now = Min(difference * static_cast<float>(border.faces), 2 * static_cast<float>(border.flux));
    border.contrast = static_cast<uint64_t>(share * now + (1 - share) * static_cast<float>(border.contrast));
  }

  CUDASEG_HD void
  operator()(int64_t slot) const
  {
    if (schedule->isDone || slot >= schedule->borders.size || schedule->borders.slots[slot].pair == 0)
    {
      return;
    }
    Border &        border = schedule->borders.slots[slot];
    const Regions & regions = scorer.regions;
    const MergeGoal goal = schedule->goal;
    if (schedule->contrastShare != 0)
    {
      MoveContrast(border, schedule->contrastShare);
    }
    const auto chooses = [&](uint32_t region) {
      return goal.minimumSize == 0 || regions.SumsOf(region)[Regions::Area] < goal.minimumSize;
    };
    const bool lowerChooses = chooses(border.Lower());
    const bool higherChooses = chooses(border.Higher());
    if (!lowerChooses && !higherChooses)
    {
      return;
    }
    const float score = scorer(border);
    if (goal.minimumSize == 0 && !(score < goal.limit))
    {
      return;
    }
    const uint64_t rank = uint64_t{ portable::BitCast<uint32_t>(Clamp(score + 128, 0.0F, 256.0F)) } << 32;
    if (lowerChooses)
    {
      Atomic<TExecutor>::Min(regions.choices + border.Lower(), rank | border.Higher());
    }
    if (higherChooses)
    {
      Atomic<TExecutor>::Min(regions.choices + border.Higher(), rank | border.Lower());
    }
  }
};

template <typename TExecutor>
struct Join
{
  Regions    regions;
  Schedule * schedule;

  CUDASEG_HD void
  operator()(int64_t number) const
  {
    const auto region = static_cast<uint32_t>(number);
    if (regions.choices[region] == NoChoice)
    {
      return;
    }
    const auto     other = static_cast<uint32_t>(regions.choices[region]);
    const uint64_t own = regions.SumsOf(region)[Regions::Area];
    const uint64_t theirs = regions.SumsOf(other)[Regions::Area];
    if (schedule->goal.minimumSize != 0 || own < theirs || (own == theirs && other < region))
    {
      UnionFind<TExecutor, uint32_t>{ regions.sets }.Unite(region, other);
      Atomic<TExecutor>::Add(&schedule->tallies.For(region).merges, 1U);
    }
  }
};

/** Moves the sums of a region that has just joined another to their root. Only roots are added to. */
template <typename TExecutor>
struct Absorb
{
  Regions regions;

  CUDASEG_HD void
  operator()(int64_t number) const
  {
    const auto region = static_cast<uint32_t>(number);
    if (regions.SummaryOf(region)[Regions::Area] == 0)
    {
      return;
    }
    const UnionFind<TExecutor, uint32_t> sets{ regions.sets };
    sets.Flatten(region);
    if (const uint32_t root = sets.Find(region); root != region)
    {
      uint64_t * sums = regions.SumsOf(region);
      for (int i = 0; i < regions.SumCount(); ++i)
      {
        Atomic<TExecutor>::Add(regions.SumsOf(root) + i, sums[i]);
      }
      sums[Regions::Area] = 0;
    }
  }
};

/** Moves the borders that are left into the new table, and so empties the old one for the round after. */
template <typename TExecutor>
struct CarryBorders
{
  Regions          regions;
  const Schedule * schedule;

  CUDASEG_HD void
  operator()(int64_t slot) const
  {
    if (slot >= schedule->spare.size || schedule->spare.slots[slot].pair == 0)
    {
      return;
    }
    const Border border = schedule->spare.slots[slot];
    schedule->spare.slots[slot] = {};
    if (regions.sets[border.Lower()] != regions.sets[border.Higher()])
    {
      const Borders to = schedule->borders;
      to.Add<TExecutor>(regions.sets[border.Lower()], regions.sets[border.Higher()], border);
    }
  }
};

/** The pieces that a workspace has room for from the first frame on. */
inline int64_t
UsualPieces(const Grid & grid)
{
  return Min(int64_t{ 2 } * grid.Seeds() + 1024, int64_t{ grid.nx } * grid.Rows());
}

/** A planar graph has under three borders a region. In 3D a table that overflows is made again, larger. */
inline int64_t
BorderSlotsFor(const Grid & grid, int64_t regions)
{
  return (grid.Is3D() ? 10 : 4) * regions + 64;
}

inline uint64_t
MergerBytes(const Grid & grid, const Regions & regions, int64_t pieces)
{
  const uint64_t piece = sizeof(uint64_t) * regions.SumCount() + sizeof(float) * (Regions::Means + regions.channels) +
                         /* set */ 4 + /* choice */ 8;
  return piece * pieces + 2 * sizeof(Border) * BorderSlotsFor(grid, pieces) + sizeof(Schedule);
}

template <typename TExecutor>
class Merger
{
public:
  /** Builds the graph of the pieces. `scorer` says which features they have, and its arrays are allocated here. */
  Merger(TExecutor        executor,
         Workspace &      workspace,
         const Runs &     runs,
         const uint32_t * unlimitedSets,
         int64_t          pieces,
         const Scorer &   scorer)
    : m_Executor(executor)
    , m_Workspace(workspace)
    , m_Count(pieces)
    , m_Room(pieces > UsualPieces(runs.picture.grid) ? pieces + pieces / 8 : UsualPieces(runs.picture.grid))
    , m_SlotRoom(BorderSlotsFor(runs.picture.grid, m_Room))
    , m_Scorer(scorer)
    , m_Schedule(workspace.Take<Schedule>(Slot::Schedule, 1))
  {
    const Grid & grid = runs.picture.grid;
    Regions &    regions = m_Scorer.regions;
    workspace.Plan(MergerBytes(grid, regions, m_Room) - MergerBytes(grid, regions, UsualPieces(grid)));
    regions.sums = Take<uint64_t>(Slot::Sums, regions.SumCount());
    regions.summaries = Take<float>(Slot::Summaries, Regions::Means + regions.channels);
    regions.sets = Take<uint32_t>(Slot::PieceSets, 1);
    regions.choices = Take<uint64_t>(Slot::Choices, 1);

    executor.context.Fill(regions.sums, 0, pieces * regions.SumCount() * sizeof(uint64_t));
    StartSets(executor, regions.sets, pieces);
    const float mostTexture = scorer.hasEdges ? scorer.limits.span : MostTexture * scorer.limits.noise;
    const auto  mostFlux = static_cast<uint32_t>(Min(mostTexture, LargestFlux));
    ForEachCostly(executor, "rays: sum runs", grid.Words(), SumRuns<TExecutor>{ runs, regions, mostFlux });
    FindAllBorders(runs, unlimitedSets);
    ForEachCostly(executor, "rays: summarise", pieces, Summarise{ regions });
    ForEachCostly(
      executor,
      "rays: palette",
      pieces,
      StartPalette{ regions, PaletteFrequency / scorer.limits.span, scorer.isColour ? FirstChannelShare : 1 });
  }

  /** Merges similar regions if that is asked for, and then those under the minimum size. */
  void
  Merge(bool mergesAlike, uint64_t minimumSize)
  {
    m_Known.regions = static_cast<uint32_t>(m_Count);
    m_Known.minimumSize = minimumSize;
    m_Known.contrastShare = 1;
    mergesAlike ? m_Known.AimAtAlike() : m_Known.AimAtSmall();
    m_Executor.context.CopyIn(m_Schedule, &m_Known, sizeof(Schedule));

    // A GPU is given several rounds before the host looks again. Those that follow the last do nothing.
    constexpr int RoundsAhead = 6;
    for (int rounds = RoundsAhead + (mergesAlike ? RisingRounds : 0); !m_Known.isDone; rounds = RoundsAhead)
    {
      for (int round = 0; round < rounds && !m_Known.isDone; ++round)
      {
        Round();
      }
      m_Known = m_Executor.context.Read(m_Schedule);
    }
  }

  uint32_t *
  Sets() const
  {
    return m_Scorer.regions.sets;
  }

private:
  template <typename T>
  T *
  Take(Slot slot, int perRegion)
  {
    return m_Workspace.Take<T>(slot, m_Count * perRegion, m_Room * perRegion);
  }

  Border *
  TakeEmptyTable(Slot slot, uint32_t size)
  {
    auto * slots = m_Workspace.Take<Border>(slot, size, m_SlotRoom);
    m_Executor.context.Fill(slots, 0, size * sizeof(Border));
    return slots;
  }

  /** Fills the first table of borders, which is doubled until they fit, and prepares the spare one. */
  void
  FindAllBorders(const Runs & runs, const uint32_t * unlimitedSets)
  {
    const Grid & grid = runs.picture.grid;
    Tallies *    tallies = &m_Schedule->tallies;
    for (int64_t size = BorderSlotsFor(grid, m_Count);; size *= 2)
    {
      const auto    slots = static_cast<uint32_t>(Min<int64_t>(size, 0xfff00000));
      const Borders table = Borders::Of(
        TakeEmptyTable(Slot::Borders, slots), slots, static_cast<uint32_t>(m_Count), tallies, /* isEnough */ false);
      m_Executor.context.Fill(tallies, 0, sizeof(Tallies));
      ForEachCostly(
        m_Executor, "rays: find borders", grid.Words(), FindBorders<TExecutor>{ runs, table, unlimitedSets });
      m_Known.tallies = m_Executor.context.Read(tallies);
      if (m_Known.tallies.Total().overflows == 0)
      {
        m_Known.borders = table;
        m_Known.spare.slots = TakeEmptyTable(Slot::OtherBorders, m_Known.NextSlots());
        return;
      }
      if (slots < size)
      {
        throw Error(ErrorKind::InvalidInput, "the image has too many regions; raise the seed spacing");
      }
    }
  }

  template <typename TRule>
  void
  AfterMerges(const char * name, int64_t count, const TRule & rule)
  {
    ForEachCostly(m_Executor, name, count, IfMerged<TRule>{ m_Schedule, rule });
  }

  void
  Round()
  {
    const Regions & regions = m_Scorer.regions;
    const int64_t   slots = m_Known.borders.size; // Tables never grow, so this is enough however old it is.
    ForEachCostly(m_Executor, "rays: choose", slots, Choose<TExecutor>{ m_Scorer, m_Schedule });
    ForEachCostly<2048>(m_Executor, "rays: join", m_Count, Join<TExecutor>{ regions, m_Schedule });
    ForEachCostly(m_Executor, "rays: advance", 1, AdvanceSchedule{ m_Schedule });
    if constexpr (std::is_same_v<TExecutor, Cpu>)
    {
      m_Known = *m_Schedule;
      if (!m_Known.hasMerged)
      {
        return;
      }
    }
    AfterMerges("rays: absorb", m_Count, Absorb<TExecutor>{ regions });
    AfterMerges("rays: summarise", m_Count, Summarise{ regions });
    AfterMerges("rays: carry borders", slots, CarryBorders<TExecutor>{ regions, m_Schedule });
  }

  Schedule    m_Known{}; ///< The schedule as the host last saw it.
  TExecutor   m_Executor;
  Workspace & m_Workspace;
  int64_t     m_Count;
  int64_t     m_Room;
  int64_t     m_SlotRoom;
  Scorer      m_Scorer;
  Schedule *  m_Schedule;
};
} // namespace cudaseg::ray_tracing
