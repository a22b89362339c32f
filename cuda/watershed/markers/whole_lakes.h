// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/union_find.h"
#include "watershed/markers/flooding.h"

/** A shortcut for a flooded relief. Most of it is plateaus, and splitting those takes most of the time. But if all the
 * exits of each plateau lead to one marker value, it does not matter which exit a voxel takes. So the voxels beyond
 * distance 1 are left flat, which makes them minima, and each such minimum is then linked to where its exits lead. */
namespace cudaseg::watershed
{
/** Calls `visit(neighbour, shore)` with the id of each voxel at distance 1 and that of each flat neighbour. Unless the
 * heights are null, it does so for each neighbour that is an exit too. */
template <typename TExecutor, typename TVisit>
void
ForEachShore(TExecutor        executor,
             const char *     name,
             const Flow       flow,
             const AnyHeights heights,
             const uint32_t * ids,
             TVisit           visit)
{
  constexpr int64_t span = std::is_same_v<TExecutor, Gpu> ? 1 : 32;
  const int64_t     count = flow.shape.Count();
  ForEach(executor, name, DivideUp(count, span), [=] CUDASEG_LAMBDA(int64_t item) {
    Code any = 0;
    for (int64_t i = 0; i < span; ++i) // The codes are padded.
    {
      any |= flow.codes[item * span + i];
    }
    for (int64_t i = item * span; any > StepBits && i < (item + 1) * span && i < count; ++i)
    {
      if (flow.codes[i] > StepBits)
      {
        flow.ForEachNeighbour(VoxelAt(flow.shape, i), [&](Code, int64_t offset) {
          const Code code = flow.codes[i + offset];
          if (code == Flat || (heights.data != nullptr && code < FirstState && heights[i + offset] == heights[i]))
          {
            visit(ids[i + offset], ids[i]);
          }
        });
      }
    }
  });
}

template <typename TExecutor>
struct LinkToExit
{
  uint32_t * targets;

  CUDASEG_HD void
  operator()(uint32_t flat, uint32_t shore) const
  {
    Atomic<TExecutor>::Store(targets + flat, shore); // Any will do, since they must all lead to one value.
  }
};

template <typename TExecutor>
struct CompareEnds
{
  const uint64_t * labels;
  uint32_t *       isContested;

  CUDASEG_HD void
  operator()(uint32_t neighbour, uint32_t shore) const
  {
    if (labels[neighbour] != labels[shore])
    {
      Atomic<TExecutor>::Store(isContested, 1U);
    }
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
  ForEachShore(executor, "watershed: link lakes", flow, {}, ids, LinkToExit<TExecutor>{ ends });

  // Each link leads to a lower plateau or to a marker, so there is no cycle.
  ForEach(executor, "watershed: follow lakes", count, [=] CUDASEG_LAMBDA(int64_t i) {
    if (const uint32_t end = FollowLinks<TExecutor>(ends, static_cast<uint32_t>(i)); end != i)
    {
      table[i] = table[end];
    }
  });
  ForEachShore(executor,
               "watershed: check lakes",
               flow,
               { relief.Data(), relief.Type() },
               ids,
               CompareEnds<TExecutor>{ table, isContested });
  return executor.context.Read(isContested) == 0;
}
} // namespace cudaseg::watershed
