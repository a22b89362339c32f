// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/for_each_rare.h"
#include "watershed/phases.h"

#include <algorithm>

/** On a flooded relief, markers are pinned after the directions are found, and numbered before the descent. */
namespace cudaseg::watershed
{
template <typename TLabel>
struct IsMarked
{
  const TLabel * markers;

  CUDASEG_HD bool
  operator()(int64_t i) const
  {
    return markers[i] != 0;
  }
};

/** Calls `visit(i)` for the voxels of `first` .. `end` - 1 that have a marker. */
template <typename TExecutor, typename TLabel, typename TVisit>
void
ForEachMarker(TExecutor executor, const char * name, const TLabel * markers, int64_t first, int64_t end, TVisit visit)
{
  ForEachRare(executor, name, first, end, IsMarked<TLabel>{ markers }, visit);
}

/** Ends the descent at each marker that is not masked, which makes it an exit of any plateau that it lies on. */
template <typename TExecutor, typename TLabel>
void
PinMarkers(TExecutor executor, const TLabel * markers, const Flow & flow, ExitBits exits)
{
  Code * codes = flow.codes;
  ForEachMarker(executor, "watershed: pin markers", markers, 0, flow.shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    codes[i] = codes[i] != Masked ? Stay : Masked;
    exits.Set<TExecutor>(i);
  });
}

/** Implements Operations::ListMarkers. It lists only voxels that differ from the voxel before them along every axis.
 * Those are few, and include the first voxel of each value. */
template <typename TExecutor, typename TLabel>
void
CollectMarkers(TExecutor executor, const TLabel * markers, const Flow & flow, std::vector<uint64_t> & values)
{
  const Shape            shape = flow.shape;
  const Code *           codes = flow.codes;
  Context &              context = executor.context;
  const int64_t          capacity = std::max<int64_t>(shape.Count() / 32, 16);
  const Buffer<uint64_t> listBuffer(context, capacity);
  Buffer<uint64_t>       countBuffer(context, 1);
  uint64_t *             list = listBuffer.Data();
  uint64_t *             count = countBuffer.Data();
  for (int64_t first = 0, length = shape.Count(); first < shape.Count();)
  {
    countBuffer.Zero();
    const int64_t end = std::min(shape.Count(), first + length);
    ForEachMarker(executor, "watershed: list markers", markers, first, end, [=] CUDASEG_LAMBDA(int64_t i) {
      const auto repeats = [&](int64_t back) {
        return i >= back && markers[i - back] == markers[i] && codes[i - back] == Stay;
      };
      if (codes[i] == Stay && !repeats(1) && !repeats(shape.nx) && !repeats(shape.Slice()))
      {
        if (const uint64_t at = Atomic<TExecutor>::Add(count, uint64_t{ 1 }); at < static_cast<uint64_t>(capacity))
        {
          list[at] = markers[i];
        }
      }
    });
    const auto found = static_cast<int64_t>(context.Read(count));
    if (found > capacity)
    {
      length = capacity;
      continue;
    }
    values.resize(values.size() + found);
    const auto added = values.end() - found;
    context.CopyOut(values.data() + values.size() - found, list, found * sizeof(uint64_t));
    std::sort(added, values.end());
    std::inplace_merge(values.begin(), added, values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    first = end;
  }
}

/** Gives the pinned markers of `first` .. `end` - 1 the id `firstId` plus the rank of their value. */
template <typename TExecutor, typename TLabel>
void
NumberMarkers(TExecutor                     executor,
              const TLabel *                markers,
              const std::vector<uint64_t> & sorted,
              const Code *                  codes,
              int64_t                       first,
              int64_t                       end,
              uint32_t                      firstId,
              uint32_t *                    ids)
{
  const Buffer<uint64_t> valueBuffer(executor.context, sorted);
  const uint64_t *       values = valueBuffer.Data();
  const auto             count = static_cast<uint32_t>(sorted.size());
  ForEachMarker(executor, "watershed: number markers", markers, first, end, [=] CUDASEG_LAMBDA(int64_t i) {
    uint32_t rank = 0;
    for (uint32_t left = count; left > 1; left -= left / 2)
    {
      rank += values[rank + left / 2] <= markers[i] ? left / 2 : 0;
    }
    if (codes[i] == Stay)
    {
      ids[i] = firstId + rank;
    }
  });
}
} // namespace cudaseg::watershed
