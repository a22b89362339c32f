// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/merging/graph.h"

/** Which round of merging comes next. That is decided in the back end's memory, so that the host can queue many rounds
 * on a GPU without waiting for any of them. */
namespace cudaseg::ray_tracing
{
/** What a round merges: pairs that score below a limit, or, with a minimum size, any region under it. */
struct MergeGoal
{
  float    limit;
  uint64_t minimumSize;
};

/** Similar regions merge first. Their limit rises to 0 over the first rounds, so that the best merges come first. Small
 * regions follow, and each of their rounds at least halves the number of those that have a neighbour. */
struct Schedule
{
  static constexpr int MostAlikeRounds = 64;

  Tallies   tallies;
  Borders   borders;
  Borders   spare; ///< It is empty, except while its borders are carried into the other table.
  uint32_t  regions;
  uint64_t  minimumSize;
  MergeGoal goal;
  int       round;
  float     contrastShare; ///< How far the next round moves each border's contrast.
  bool      hasMerged;     ///< Whether the last round merged anything.
  bool      isDone;

  /** The slots of the table that follows the current one. Merging makes no new border, so they are enough. */
  CUDASEG_HD uint32_t
  NextSlots() const
  {
    const uint64_t count = tallies.Total().borders;
    return static_cast<uint32_t>(Min<uint64_t>(count + count / 3 + 64, borders.size));
  }

  CUDASEG_HD void
  AimAtAlike()
  {
    goal = { static_cast<float>(Min(round - RisingRounds, 0)) * ScoreStep, 0 };
  }

  CUDASEG_HD void
  AimAtSmall()
  {
    goal = { 0, minimumSize };
    isDone = minimumSize <= 1;
  }

  /** Follows the joining of regions in each round. If any have joined, it swaps the two tables. */
  CUDASEG_HD void
  Advance()
  {
    hasMerged = tallies.Total().merges != 0;
    contrastShare = hasMerged ? ContrastUpdate : 0;
    if (hasMerged)
    {
      const Borders next = Borders::Of(spare.slots, NextSlots(), regions, &tallies, /* isEnough */ true);
      spare = borders;
      borders = next;
      for (Tallies::Stripe & stripe : tallies.stripes)
      {
        stripe.borders = 0;
        stripe.merges = 0;
      }
    }
    if (isDone)
    {
      return;
    }
    if (goal.minimumSize != 0)
    {
      isDone = !hasMerged;
    }
    else if (++round == MostAlikeRounds || (!hasMerged && goal.limit == 0))
    {
      AimAtSmall();
    }
    else
    {
      AimAtAlike();
    }
  }
};

struct AdvanceSchedule
{
  Schedule * schedule;

  CUDASEG_HD void
  operator()(int64_t) const
  {
    schedule->Advance();
  }
};
} // namespace cudaseg::ray_tracing
