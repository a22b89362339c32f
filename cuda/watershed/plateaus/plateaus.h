// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"
#include "watershed/descent/flow.h"

/** Plateaus are split by a breadth-first search from their exits, one distance (distance) at a time.
 *
 * Two adjacent voxels that both lack a lower neighbour are equal, so only distance 1 needs the relief. Levels of
 * adjacent voxels differ by at most one, so a distance modulo 3, kept in the code, tells the one before from the one
 * after. */
namespace cudaseg::watershed
{
CUDASEG_HD constexpr Code
DistanceTag(uint64_t distance)
{
  return static_cast<Code>((distance % 3 + 1) << 6);
}

struct FrontState
{
  uint64_t distance;
  uint64_t sizes[2]; ///< By the distance's parity.

  CUDASEG_HD uint64_t
  Size() const
  {
    return sizes[distance % 2];
  }
};

/** Notes the distance of each voxel reached in up to four slices, as distance * slice + its index in the slice. */
struct FaceLog
{
  uint64_t * entries; ///< A slice's worth for each face. Null notes nothing.
  uint64_t * counts;
  uint64_t   slice;
  int64_t    starts[4]; ///< Each face's first voxel. An unused one lies outside the volume.

  template <typename TExecutor>
  CUDASEG_HD void
  Note(uint64_t distance, int64_t voxel) const
  {
    for (int face = 0; face < 4; ++face)
    {
      if (const auto within = static_cast<uint64_t>(voxel - starts[face]); within < slice)
      {
        entries[face * slice + Atomic<TExecutor>::Add(counts + face, uint64_t{ 1 })] = distance * slice + within;
      }
    }
  }
};

/** The voxels of the current distance and of the next. The lists hold a fixed fraction of the volume. A distance that
 * overflows its list is found by scanning the codes, which can happen only a fixed number of times. */
struct Fronts
{
  FrontState * state;
  int64_t *    lists;
  uint64_t     capacity;
  uint64_t     stopDistance = ~uint64_t{}; ///< AdvanceNarrow returns before it advances this distance.
  FaceLog      log{};

  CUDASEG_HD int64_t *
  List(uint64_t distance) const
  {
    return lists + distance % 2 * capacity;
  }

  template <typename TExecutor>
  CUDASEG_HD void
  Append(uint64_t distance, const int64_t * voxels, uint64_t count) const
  {
    const uint64_t first = Atomic<TExecutor>::Add(&state->sizes[distance % 2], count);
    for (uint64_t i = 0; i < count && first + i < capacity; ++i)
    {
      List(distance)[first + i] = voxels[i];
    }
    for (uint64_t i = 0; log.entries != nullptr && i < count; ++i)
    {
      log.Note<TExecutor>(distance, voxels[i]);
    }
  }

  /** True for a distance so small that one thread, or one block, should go on from it without coming back. */
  CUDASEG_HD bool
  IsNarrow(uint64_t size) const
  {
    return size > 0 && size <= 1024 && size <= capacity;
  }
};

/** Narrow distances done at a time, between chances to cancel. */
inline constexpr int FrontsPerVisit = 1 << 14;

/** Gives a flat voxel next to an exit its step and distance 1, and says whether it did.
 * A neighbour that does the same meanwhile goes from flat to tagged, and is taken for an exit in neither state. */
template <typename TExecutor, typename T>
CUDASEG_HD bool
JoinExit(const Flow & flow, const T * relief, int64_t index)
{
  Code found = Flat;
  flow.ForEachNeighbour(VoxelAt(flow.shape, index), [&](Code step, int64_t offset) {
    const bool isExit =
      (Atomic<TExecutor>::Load(flow.codes + index + offset) < FirstState) & (relief[index + offset] == relief[index]);
    found = isExit && step < found ? step : found;
  });
  if (found == Flat)
  {
    return false;
  }
  Atomic<TExecutor>::Store(flow.codes + index, static_cast<Code>(found | DistanceTag(1)));
  return true;
}

/** Whether a code is in the distance that is about to advance. Level 1 has its steps already; later ones do not. */
CUDASEG_HD constexpr bool
IsInFront(Code code, uint64_t distance)
{
  return (distance == 1 ? code | StepBits : code) == (DistanceTag(distance) | Flat);
}

/** Points a voxel of `distance` at its first neighbour in the distance before, and passes to `reached` the neighbours
 * that it is the first to claim for the next. Who claims a voxel has no bearing on the step that it later takes. */
template <typename TExecutor, typename TReached>
CUDASEG_HD void
AdvanceVoxel(const Flow & flow, int64_t index, uint64_t distance, const TReached & reached)
{
  const Code before = DistanceTag(distance - 1);
  const Code after = DistanceTag(distance + 1);
  Code       found = Flat;
  flow.ForEachNeighbour(VoxelAt(flow.shape, index), [&](Code step, int64_t offset) {
    Code *     neighbour = flow.codes + index + offset;
    const Code code = Atomic<TExecutor>::Load(neighbour);
    found = (code & ~StepBits) == before && step < found ? step : found;
    if (code == Flat && Atomic<TExecutor>::Or(neighbour, after) == Flat)
    {
      reached(index + offset);
    }
  });
  if (distance > 1)
  {
    Atomic<TExecutor>::ClearBits(flow.codes + index, static_cast<Code>(Flat & ~found));
  }
}
} // namespace cudaseg::watershed
