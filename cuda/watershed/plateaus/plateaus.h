// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"
#include "watershed/descent/flow.h"

/** The second stage of the watershed gives a step to the voxels of plateaus, by a breadth-first search from their
 * exits. A voxel's distance is its number of steps from the nearest exit, and a front is all the voxels at one
 * distance.
 *
 * Two adjacent voxels that both lack a lower neighbour are equal, so only distance 1 needs the relief. Adjacent
 * distances differ by at most one, so the distance modulo 3, kept in the code, tells the front before from the one
 * after. */
namespace cudaseg::watershed
{
CUDASEG_HD constexpr Code
DistanceTag(uint64_t distance)
{
  return static_cast<Code>((distance % 3 + 1) << 6);
}

/** A step together with the delay of the neighbour that it leads to. The least choice wins. */
CUDASEG_HD constexpr uint32_t
ChoiceOf(uint8_t delay, Code step)
{
  return uint32_t{ delay } << 8 | step;
}

/** Any real choice is less. Its step takes a voxel out of the front too, so that no later scan finds it again. */
inline constexpr uint32_t NoNeighbour = ChoiceOf(255, Stay);

CUDASEG_HD constexpr uint8_t
DelayOf(uint32_t choice)
{
  return static_cast<uint8_t>(choice >> 8);
}

CUDASEG_HD constexpr uint8_t
DistanceMark(uint64_t distance)
{
  return static_cast<uint8_t>(distance < 254 ? distance : 254);
}

struct FrontState
{
  uint64_t distance;
  /** The sizes of the current front, the next, and the one after, by their distances modulo 3. The last is cleared
   * while the first advances, so a device can go on from front to front without the host. */
  uint64_t sizes[3];

  static FrontState
  At(uint64_t distance, uint64_t size)
  {
    FrontState state{ distance, {} };
    state.sizes[distance % 3] = size;
    return state;
  }

  CUDASEG_HD uint64_t
  Size() const
  {
    return sizes[distance % 3];
  }
};

/** Notes the voxels beyond distance 1 in up to four slices, as (distance * Delays + delay) * slice + the index in the
 * slice. So the lesser of two entries for a voxel is the better way. */
struct FaceLog
{
  static constexpr uint64_t Delays = 256;

  uint64_t * entries; ///< It has room for a slice for each face. If it is null, nothing is noted.
  uint64_t * counts;
  uint64_t   slice;
  int64_t    starts[4]; ///< Each face's first voxel. An unused one lies outside the volume.

  template <typename TExecutor>
  CUDASEG_HD void
  Note(const Flow & flow, uint64_t distance, int64_t voxel) const
  {
    for (int face = 0; entries != nullptr && distance > 1 && face < 4; ++face)
    {
      if (const auto within = static_cast<uint64_t>(voxel - starts[face]); within < slice)
      {
        const uint64_t way = distance * Delays + (flow.kind == Marks::Delays ? flow.marks[voxel] : 0);
        entries[face * slice + Atomic<TExecutor>::Add(counts + face, uint64_t{ 1 })] = way * slice + within;
      }
    }
  }
};

/** The voxels of the current front and of the next. The lists hold a fixed fraction of the volume. A front that
 * overflows its list is found by scanning the codes, which can happen only a fixed number of times. */
struct Fronts
{
  FrontState * state;
  int64_t *    lists;
  uint64_t     capacity;
  uint64_t     stopDistance = ~uint64_t{}; ///< AdvanceNarrow returns when it reaches this distance.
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
    const uint64_t first = Atomic<TExecutor>::Add(&state->sizes[distance % 3], count);
    for (uint64_t i = 0; i < count && first + i < capacity; ++i)
    {
      List(distance)[first + i] = voxels[i];
    }
  }

  /** One thread calls this at any time while the front at a distance advances. */
  template <typename TExecutor>
  CUDASEG_HD void
  MoveOn(uint64_t distance) const
  {
    Atomic<TExecutor>::Store(&state->sizes[(distance + 2) % 3], uint64_t{});
    Atomic<TExecutor>::Store(&state->distance, distance + 1);
  }

  /** Whether a front is so small that one thread, or one block, should go on from it without returning. */
  CUDASEG_HD bool
  IsNarrow(uint64_t size) const
  {
    return size > 0 && size <= 1024 && size <= capacity;
  }
};

/** The most narrow fronts that AdvanceNarrow does in one call, so that the search can be cancelled. */
inline constexpr int FrontsPerVisit = 1 << 14;

/** For the 32 voxels from `first` on, whether each may be beside an exit. Steps that wrap round the end of a row only
 * add voxels, which JoinExit then turns down. */
CUDASEG_HD inline uint32_t
BesideExits(const Flow & flow, ExitBits exits, int64_t first)
{
  const Shape & shape = flow.shape;
  uint32_t      bits = 0;
  const Flow    inner{ nullptr, { 3, shape.ny > 1 ? 3 : 1, 3 }, flow.fullyConnected };
  inner.ForEachNeighbour({ 1, inner.shape.ny / 2, 1 },
                         [&](Code step, int64_t) { bits |= exits.From(first + flow.Offset(step), shape.Count()); });
  return bits;
}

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

/** Whether a code is in the front that is about to advance. At distance 1 voxels have their steps already. */
CUDASEG_HD constexpr bool
IsInFront(Code code, uint64_t distance)
{
  return (distance == 1 ? code | StepBits : code) == (DistanceTag(distance) | Flat);
}

/** Gives a voxel of the front the step that it has chosen, and its mark. A seed in a halo may have had no choice. */
template <typename TExecutor>
CUDASEG_HD void
TakeStep(const Flow & flow, int64_t index, uint64_t distance, uint32_t choice)
{
  if (distance > 1)
  {
    Atomic<TExecutor>::ClearBits(flow.codes + index, static_cast<Code>(Flat & ~choice));
  }
  if (flow.kind == Marks::Distances)
  {
    flow.marks[index] = DistanceMark(distance);
  }
  else if (flow.kind == Marks::Delays && distance > 1 && DelayOf(choice) < flow.marks[index])
  {
    Atomic<TExecutor>::Store(flow.marks + index, DelayOf(choice));
  }
}

/** Chooses a voxel's neighbour in the front before: the first of those with the least delay. It also passes the flat
 * neighbours to `visitFlat`. */
template <typename TExecutor, typename TVisit>
CUDASEG_HD uint32_t
ChooseStep(const Flow & flow, int64_t index, uint64_t distance, const TVisit & visitFlat)
{
  const Code before = DistanceTag(distance - 1);
  uint32_t   found = NoNeighbour;
  flow.ForEachNeighbour(VoxelAt(flow.shape, index), [&](Code step, int64_t offset) {
    const Code code = Atomic<TExecutor>::Load(flow.codes + index + offset);
    if ((code & ~StepBits) == before)
    {
      const uint32_t choice = ChoiceOf(flow.kind == Marks::Delays ? flow.marks[index + offset] : 0, step);
      found = choice < found ? choice : found;
    }
    if (code == Flat)
    {
      visitFlat(step, index + offset);
    }
  });
  return found;
}

/** Gives a voxel of the front its step. It passes to `reached` the neighbours that it is the first to claim for the
 * next front. Which thread claims a voxel has no bearing on the step that it later takes. */
template <typename TExecutor, typename TReached>
CUDASEG_HD void
AdvanceVoxel(const Flow & flow, int64_t index, uint64_t distance, const TReached & reached)
{
  const Code     after = DistanceTag(distance + 1);
  const uint32_t choice = ChooseStep<TExecutor>(flow, index, distance, [&](Code step, int64_t neighbour) {
    if (Atomic<TExecutor>::Or(flow.codes + neighbour, after) == Flat)
    {
      reached(step, neighbour);
    }
  });
  TakeStep<TExecutor>(flow, index, distance, choice);
}
} // namespace cudaseg::watershed
