// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/for_each_rare.h"
#include "watershed/plateaus/plateau_search.h"

/** A flood reaches a plateau's exits one after another, and the first to be reached wins a voxel that is equally far
 * from several. An exit's delay is the distance of the voxel that it drains to, within that voxel's own plateau. So a
 * flooded relief is searched twice: for the distances, and then again with the delays breaking the ties. */
namespace cudaseg::watershed
{
/** The second search changes nothing on a plateau whose voxels at distance 1 all have one delay, as most do if the
 * heights are not whole numbers. This hash table finds such plateaus by their heights. Without slots it finds none. */
struct DelaysByHeight
{
  static constexpr int      Probes = 8;
  static constexpr uint64_t Mixed = 0x1ff; ///< The low bits of a slot are its delay plus 1, or this.

  uint64_t * slots = nullptr; ///< They start as 0, and are followed by a flag that is set if any plateau is mixed.
  int64_t    bits = 0;

  CUDASEG_HD static uint64_t
  HashOf(double height)
  {
    const uint64_t key = OrderKey(height);
    return (key ^ key >> 32) * 0x9e3779b97f4a7c15 & ~Mixed;
  }

  CUDASEG_HD uint64_t *
  Slot(uint64_t hash, int probe) const
  {
    return slots + (((hash >> (64 - bits)) + probe) & ((uint64_t{ 1 } << bits) - 1));
  }

  CUDASEG_HD uint64_t *
  AnyMixed() const
  {
    return slots + (uint64_t{ 1 } << bits);
  }

  template <typename TExecutor>
  CUDASEG_HD void
  Add(double height, uint8_t delay) const
  {
    const uint64_t hash = HashOf(height);
    const uint64_t entry = hash | (delay + 1U);
    for (int probe = 0; probe < Probes; ++probe)
    {
      uint64_t * slot = Slot(hash, probe);
      uint64_t   old = Atomic<TExecutor>::Load(slot);
      old = old == 0 ? Atomic<TExecutor>::CompareAndSwap(slot, uint64_t{}, entry) : old;
      if (old == 0 || old == entry || old == (hash | Mixed))
      {
        return;
      }
      if ((old & ~Mixed) == hash)
      {
        Atomic<TExecutor>::Store(slot, hash | Mixed);
        break;
      }
    }
    Atomic<TExecutor>::Store(AnyMixed(), uint64_t{ 1 });
  }

  /** A height that found no slot counts as mixed too. */
  CUDASEG_HD bool
  IsMixed(double height) const
  {
    const uint64_t hash = HashOf(height);
    for (int probe = 0; slots != nullptr && probe < Probes; ++probe)
    {
      if (const uint64_t entry = *Slot(hash, probe); (entry & ~Mixed) == hash)
      {
        return entry == (hash | Mixed);
      }
    }
    return true;
  }
};

/** Points each voxel at distance 1 at its earliest exit, and marks it with that delay. The codes of exits do not
 * change, and no other code is ever taken for one. */
template <typename TExecutor, typename T>
void
JoinEarliestExits(TExecutor            executor,
                  const T *            relief,
                  const Flow           flow,
                  const uint8_t *      distances,
                  int64_t              first,
                  int64_t              end,
                  const DelaysByHeight delays)
{
  const auto isFirst = [=] CUDASEG_LAMBDA(int64_t i) { return distances[i] == 1; };
  ForEachRare(executor, "watershed: delay exits", first, end, isFirst, [=] CUDASEG_LAMBDA(int64_t i) {
    uint32_t earliest = NoNeighbour;
    flow.ForEachNeighbour(VoxelAt(flow.shape, i), [&](Code step, int64_t offset) {
      const Code code = Atomic<TExecutor>::Load(flow.codes + i + offset);
      if (code < FirstState && relief[i + offset] == relief[i])
      {
        const uint32_t choice = ChoiceOf(distances[i + offset + flow.Offset(code)], step);
        earliest = choice < earliest ? choice : earliest;
      }
    });
    flow.marks[i] = DelayOf(earliest);
    Atomic<TExecutor>::Store(flow.codes + i, static_cast<Code>(DistanceTag(1) | earliest));
    if (delays.slots != nullptr)
    {
      delays.Add<TExecutor>(relief[i], DelayOf(earliest));
    }
  });
}

/** Makes the voxels beyond distance 1 flat again, on the plateaus whose delays are mixed. */
template <typename TExecutor, typename T>
void
ForgetSteps(TExecutor            executor,
            const T *            relief,
            const Flow           flow,
            const uint8_t *      distances,
            int64_t              first,
            int64_t              end,
            const DelaysByHeight delays)
{
  // Such voxels that follow each other in a row are on one plateau. So a CPU asks the table once for each run of them,
  // and a GPU, whose threads would wait for the longest run, once for each voxel.
  constexpr int64_t byRuns = std::is_same_v<TExecutor, Cpu> ? 1 : 0;
  const int64_t     nx = flow.shape.nx;
  const auto        forget = [=] CUDASEG_LAMBDA(int64_t i) {
    if (distances[i] > 1 && delays.IsMixed(relief[i]))
    {
      for (const int64_t stop = byRuns != 0 ? (i / nx + 1) * nx : i + 1; i < stop && distances[i] > 1; ++i)
      {
        flow.codes[i] = Flat;
      }
    }
  };
  [[maybe_unused]] const auto forgetFirst = [=] CUDASEG_LAMBDA(int64_t row) { forget(first + row * nx); };
  if constexpr (byRuns != 0)
  {
    ForEach(executor, "watershed: forget first steps", (end - first) / nx, forgetFirst);
  }
  const auto startsRun = [=]
    CUDASEG_LAMBDA(int64_t i) { return (distances[i] > 1) & (byRuns == 0 || distances[i - byRuns] <= 1); };
  ForEachRare(executor, "watershed: forget steps", first + byRuns, end, startsRun, forget);
}

/** Implements Operations::SplitFloodedPlateaus. */
template <typename TExecutor>
void
SearchTwice(TExecutor executor, ConstPixels relief, const Flow & flow)
{
  Context &       context = executor.context;
  const int64_t   voxels = flow.shape.Count();
  Buffer<uint8_t> distances(context, voxels);
  distances.Zero();
  PlateauSearch<TExecutor>(executor,
                           { flow.codes, flow.shape, flow.fullyConnected, Marks::Distances, distances.Data() })
    .FromDistanceOne();

  const Buffer<uint8_t> marks(context, voxels);
  const Flow            delayed{ flow.codes, flow.shape, flow.fullyConnected, Marks::Delays, marks.Data() };
  context.Fill(marks.Data(), 0xff, voxels);
  {
    int64_t bits = 3;
    while (bits < 24 && int64_t{ 32 } << bits < voxels) // The table takes at most half a byte a voxel.
    {
      ++bits;
    }
    Buffer<uint64_t> slots(context, (int64_t{ 1 } << bits) + 1);
    slots.Zero();
    const DelaysByHeight delays{ slots.Data(), bits };
    relief.Visit(PixelTypes{}, [&](const auto * heights) {
      JoinEarliestExits(executor, heights, delayed, distances.Data(), 0, voxels, delays);
    });
    if (context.Read(delays.AnyMixed()) == 0)
    {
      return;
    }
    relief.Visit(PixelTypes{}, [&](const auto * heights) {
      ForgetSteps(executor, heights, delayed, distances.Data(), 0, voxels, delays);
    });
  }
  distances = Buffer<uint8_t>(context, 0);
  PlateauSearch<TExecutor>(executor, delayed).FromDistanceOne();
}
} // namespace cudaseg::watershed
