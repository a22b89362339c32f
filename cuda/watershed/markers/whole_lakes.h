// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/union_find.h"
#include "watershed/markers/flooding.h"

/** A shortcut for a flooded relief. Most of it is plateaus, and splitting those takes most of the time. But if all the
 * exits of each plateau lead to one marker value, it does not matter which exit a voxel takes. So the voxels beyond
 * distance 1 are left flat, which makes them minima, and each such minimum is then linked to where its exits lead. */
namespace cudaseg::watershed
{
struct IsShore
{
  const Code * codes;

  CUDASEG_HD bool
  operator()(int64_t i) const
  {
    return codes[i] > StepBits; // Only the voxels at distance 1 have a tag yet.
  }
};

/** Implements Operations::LinkLakes. */
template <typename TExecutor>
bool
LinkWholeLakes(TExecutor        executor,
               ConstPixels      relief,
               const Flow &     flow,
               const uint32_t * ids,
               uint64_t *       table,
               int64_t          count)
{
  const Buffer<uint32_t> buffer(executor.context, count + 1);
  uint32_t * const       ends = buffer.Data();
  uint32_t * const       isContested = ends + count;
  ForEach(executor, "watershed: start lakes", count + 1, [=] CUDASEG_LAMBDA(int64_t i) {
    ends[i] = i < count ? static_cast<uint32_t>(i) : 0;
  });
  const IsShore isShore{ flow.codes };
  ForEachRare(executor, "watershed: link lakes", 0, flow.shape.Count(), isShore, [=] CUDASEG_LAMBDA(int64_t i) {
    flow.ForEachNeighbour(VoxelAt(flow.shape, i), [&](Code, int64_t offset) {
      if (flow.codes[i + offset] == Flat)
      {
        Atomic<TExecutor>::Store(ends + ids[i + offset], ids[i]); // Any will do, since they must all lead to one value.
      }
    });
  });

  // Each link leads to a lower plateau or to a marker, so there is no cycle.
  ForEach(executor, "watershed: follow lakes", count, [=] CUDASEG_LAMBDA(int64_t i) {
    if (const uint32_t end = FollowLinks<TExecutor>(ends, static_cast<uint32_t>(i)); end != i)
    {
      table[i] = table[end];
    }
  });

  // A voxel at distance 1 must agree with its flat neighbours, and with every exit beside it.
  const AnyHeights heights{ relief.Data(), relief.Type() };
  ForEachRare(executor, "watershed: check lakes", 0, flow.shape.Count(), isShore, [=] CUDASEG_LAMBDA(int64_t i) {
    flow.ForEachNeighbour(VoxelAt(flow.shape, i), [&](Code, int64_t offset) {
      const Code code = flow.codes[i + offset];
      if (ids[i + offset] != ids[i] && table[ids[i + offset]] != table[ids[i]] &&
          (code == Flat || (code < FirstState && heights[i + offset] == heights[i])))
      {
        Atomic<TExecutor>::Store(isContested, 1U);
      }
    });
  });
  return executor.context.Read(isContested) == 0;
}
} // namespace cudaseg::watershed
