// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/markers/flooding.h"

#include <numeric>
#include <utility>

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
  const uint32_t * ends;
  uint32_t *       isContested;

  CUDASEG_HD void
  operator()(uint32_t neighbour, uint32_t shore) const
  {
    if (ends[neighbour] != ends[shore])
    {
      Atomic<TExecutor>::Store(isContested, 1U);
    }
  }
};

/** Implements Operations::LinkLakes. */
template <typename TExecutor>
std::vector<uint32_t>
LinkWholeLakes(TExecutor executor, ConstPixels relief, const Flow & flow, const uint32_t * ids, size_t count)
{
  Context &             context = executor.context;
  std::vector<uint32_t> ends(count + 1); // The last entry is the flag for a contested plateau.
  std::iota(ends.begin(), ends.end() - 1, 0U);
  const Buffer<uint32_t> buffer(context, ends);
  ForEachShore(executor, "watershed: link lakes", flow, {}, ids, LinkToExit<TExecutor>{ buffer.Data() });
  context.CopyOut(ends.data(), buffer.Data(), buffer.Bytes());

  // Each link leads to a lower plateau or to a marker, so there is no cycle.
  for (uint32_t id = 0; id < count; ++id)
  {
    uint32_t end = id;
    while (ends[end] != end)
    {
      end = ends[end];
    }
    for (uint32_t at = id; at != end;)
    {
      at = std::exchange(ends[at], end);
    }
  }
  context.CopyIn(buffer.Data(), ends.data(), buffer.Bytes());
  ForEachShore(executor,
               "watershed: check lakes",
               flow,
               { relief.Data(), relief.Type() },
               ids,
               CompareEnds<TExecutor>{ buffer.Data(), buffer.Data() + count });
  ends.resize(context.Read(buffer.Data() + count) != 0 ? 0 : count);
  return ends;
}
} // namespace cudaseg::watershed
