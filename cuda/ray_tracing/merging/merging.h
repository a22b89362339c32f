// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/loops.h"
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

/** Moves a border's contrast by `share` towards the difference of its regions' means, so that it remembers every scale.
 * A difference that the flux does not bear out is a slope, and counts for less. */
struct SetContrast
{
  Scorer  scorer;
  Borders borders;
  float   share;

  CUDASEG_HD void
  operator()(int64_t slot) const
  {
    if (Border & border = borders.slots[slot]; border.pair != 0)
    {
      const Regions & regions = scorer.regions;
      const float     difference =
        sqrtf(scorer.SquaredDifference(regions.SummaryOf(border.Lower()), regions.SummaryOf(border.Higher())));
      const float now = Min(difference * static_cast<float>(border.faces), 2 * static_cast<float>(border.flux));
      border.contrast = static_cast<uint64_t>(share * now + (1 - share) * static_cast<float>(border.contrast));
    }
  }
};

/** What a round merges: pairs that score below a limit, or, with a minimum size, any region under it. */
struct MergeGoal
{
  float    limit;
  uint64_t minimumSize;
};

template <typename TExecutor>
struct Choose
{
  Scorer    scorer;
  Borders   borders;
  MergeGoal goal;

  CUDASEG_HD void
  operator()(int64_t slot) const
  {
    const Border &  border = borders.slots[slot];
    const Regions & regions = scorer.regions;
    if (border.pair == 0)
    {
      return;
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
  Regions   regions;
  MergeGoal goal;
  Tallies * tallies;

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
    if (goal.minimumSize != 0 || own < theirs || (own == theirs && other < region))
    {
      UnionFind<TExecutor, uint32_t>{ regions.sets }.Unite(region, other);
      Atomic<TExecutor>::Add(&tallies->For(region).merges, 1U);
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

template <typename TExecutor>
struct CarryBorders
{
  Regions regions;
  Borders from;
  Borders to;

  CUDASEG_HD void
  operator()(int64_t slot) const
  {
    const Border & border = from.slots[slot];
    if (border.pair != 0 && regions.sets[border.Lower()] != regions.sets[border.Higher()])
    {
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
  return piece * pieces + 2 * sizeof(Border) * BorderSlotsFor(grid, pieces) + sizeof(Tallies);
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
    , m_Tallies(workspace.Take<Tallies>(Slot::Tallies, 1))
  {
    const Grid & grid = runs.picture.grid;
    Regions &    regions = m_Scorer.regions;
    workspace.Plan(MergerBytes(grid, regions, m_Room) - MergerBytes(grid, regions, UsualPieces(grid)));
    regions.sums = Take<uint64_t>(Slot::Sums, regions.SumCount());
    regions.summaries = Take<float>(Slot::Summaries, Regions::Means + regions.channels);
    regions.sets = Take<uint32_t>(Slot::PieceSets, 1);
    regions.choices = Take<uint64_t>(Slot::Choices, 1);
    workspace.Take<Border>(Slot::OtherBorders, m_SlotRoom);

    executor.context.Fill(regions.sums, 0, pieces * regions.SumCount() * sizeof(uint64_t));
    StartSets(executor, regions.sets, pieces);
    const auto mostFlux = static_cast<uint32_t>(Min(MostTexture * scorer.limits.noise, LargestFlux));
    ForEachCostly(executor, "rays: sum runs", grid.Words(), SumRuns<TExecutor>{ runs, regions, mostFlux });
    FillTable(BorderSlotsFor(grid, pieces), [&](const Borders & table) {
      ForEachCostly(executor, "rays: find borders", grid.Words(), FindBorders<TExecutor>{ runs, table, unlimitedSets });
    });
    ForEachCostly(executor, "rays: summarise", pieces, Summarise{ regions });
    ForEachCostly(
      executor,
      "rays: palette",
      pieces,
      StartPalette{ regions, PaletteFrequency / scorer.limits.span, scorer.isColour ? FirstChannelShare : 1 });
    ForEach(executor, "rays: contrast", m_Borders.size, SetContrast{ m_Scorer, m_Borders, 1 });
  }

  /** Merges similar regions. The limit rises to 0 over the first rounds, so that the best merges come first. */
  void
  MergeAlike()
  {
    constexpr int MostRounds = 64;
    for (int round = 0; round < MostRounds; ++round)
    {
      const float limit = static_cast<float>(Min(round - RisingRounds, 0)) * ScoreStep;
      if (!Round({ limit, 0 }) && limit == 0)
      {
        return;
      }
    }
  }

  /** Merges small regions. Each round at least halves the number of those that have a neighbour. */
  void
  MergeSmall(uint64_t minimumSize)
  {
    while (minimumSize > 1 && Round({ 0, minimumSize }))
    {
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

  /** Has `fill` add to a new table of borders, which is doubled until they fit, and makes it the current one. */
  template <typename TFill>
  void
  FillTable(int64_t size, const TFill & fill)
  {
    Context & context = m_Executor.context;
    m_Slot = m_Slot == Slot::Borders ? Slot::OtherBorders : Slot::Borders;
    for (;; size *= 2)
    {
      const auto    slots = static_cast<uint32_t>(Min<int64_t>(size, 0xfff00000));
      const Borders table{ m_Workspace.Take<Border>(m_Slot, slots, m_SlotRoom),
                           slots,
                           static_cast<float>(slots) / static_cast<float>(m_Count),
                           m_Tallies };
      context.Fill(table.slots, 0, slots * sizeof(Border));
      context.Fill(m_Tallies, 0, sizeof(Tallies));
      fill(table);
      if (const auto total = context.Read(m_Tallies).Total(); total.overflows == 0)
      {
        m_Borders = table;
        m_BorderCount = total.borders;
        return;
      }
      if (slots < size)
      {
        throw Error(ErrorKind::InvalidInput, "the image has too many regions; raise the seed spacing");
      }
    }
  }

  /** Returns whether anything merged. */
  bool
  Round(const MergeGoal & goal)
  {
    const Regions & regions = m_Scorer.regions;
    ForEachCostly(m_Executor, "rays: choose", m_Borders.size, Choose<TExecutor>{ m_Scorer, m_Borders, goal });
    ForEach(m_Executor, "rays: join", m_Count, Join<TExecutor>{ regions, goal, m_Tallies });
    if (m_Executor.context.Read(m_Tallies).Total().merges == 0)
    {
      return false;
    }
    ForEach(m_Executor, "rays: absorb", m_Count, Absorb<TExecutor>{ regions });
    ForEach(m_Executor, "rays: summarise", m_Count, Summarise{ regions });
    const Borders from = m_Borders;
    FillTable(Min<int64_t>(m_BorderCount + m_BorderCount / 3 + 64, from.size), [&](const Borders & to) {
      ForEachCostly(m_Executor, "rays: carry borders", from.size, CarryBorders<TExecutor>{ regions, from, to });
    });
    ForEach(m_Executor, "rays: contrast", m_Borders.size, SetContrast{ m_Scorer, m_Borders, ContrastUpdate });
    return true;
  }

  TExecutor   m_Executor;
  Workspace & m_Workspace;
  int64_t     m_Count;
  int64_t     m_Room;
  int64_t     m_SlotRoom;
  Scorer      m_Scorer;
  Tallies *   m_Tallies;
  Slot        m_Slot = Slot::OtherBorders;
  Borders     m_Borders{};
  int64_t     m_BorderCount = 0;
};
} // namespace cudaseg::ray_tracing
