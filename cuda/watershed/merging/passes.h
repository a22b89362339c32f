// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/phases.h"

/** The rules that build the graph of basins from the voxels, after the descent and before merging. */
namespace cudaseg::watershed
{
/** The pass between two neighbours of different basins. */
template <typename T>
CUDASEG_HD Pass
PassBetween(const T * relief, const uint32_t * ids, int64_t i, int64_t j)
{
  const uint64_t a = ids[i];
  const uint64_t b = ids[j];
  return { a < b ? a << 32 | b : b << 32 | a, OrderKey(relief[i] < relief[j] ? relief[j] : relief[i]) };
}

CUDASEG_HD constexpr bool
AreTwoBasins(uint32_t a, uint32_t b)
{
  return (a != b) & (a != 0) & (b != 0);
}

/** Where a pair of basins belongs in a table of 2^bits passes. */
CUDASEG_HD constexpr uint64_t
SlotOf(uint64_t basins, int bits)
{
  return basins * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/** Returns log2 of the largest table of passes, up to 2^most, that takes at most a byte for each voxel. */
inline int
PassTableBits(int64_t voxels, int most)
{
  int bits = 6;
  while (bits < most && (int64_t{ sizeof(Pass) } << (bits + 1)) <= voxels)
  {
    ++bits;
  }
  return bits;
}

/** Adds voxels to their basins' sizes and depths, a run at a time. */
template <typename TExecutor, typename T>
void
MeasureBasins(TExecutor executor, const T * relief, const uint32_t * ids, int64_t count, BasinMeasures * measures)
{
  constexpr int64_t span = std::is_same_v<TExecutor, Gpu> ? 8 : 64;
  ForEach(executor, "watershed: measure basins", DivideUp(count, span), [=] CUDASEG_LAMBDA(int64_t item) {
    const int64_t end = (item + 1) * span < count ? (item + 1) * span : count;
    for (int64_t i = item * span; i < end;)
    {
      const int64_t  first = i;
      const uint32_t id = ids[i];
      T              lowest = relief[i];
      for (++i; i < end && ids[i] == id; ++i)
      {
        lowest = relief[i] < lowest ? relief[i] : lowest;
      }
      if (id != 0)
      {
        Atomic<TExecutor>::Add(&measures[id].voxels, static_cast<uint64_t>(i - first));
        Atomic<TExecutor>::Min(&measures[id].floor, OrderKey(lowest));
      }
    }
  });
}
} // namespace cudaseg::watershed
