// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/basin_graph.h"

#include "runtime/message.h"

#include <hwy/contrib/sort/vqsort.h>

namespace cudaseg::watershed
{
size_t
SortPasses(Pass * passes, size_t count)
{
  static_assert(sizeof(Pass) == sizeof(hwy::uint128_t) && offsetof(Pass, height) == offsetof(hwy::uint128_t, hi));
  hwy::VQSort(reinterpret_cast<hwy::uint128_t *>(passes), count, hwy::SortAscending());
  return std::lower_bound(passes, passes + count, NoPass()) - passes;
}

void
RequireBasinsFitPasses(uint64_t basins)
{
  Require(basins < UINT32_MAX, basins, " basins are too many to merge, which takes fewer than 2^32; smooth the image");
}

void
RequireGraphFits(uint64_t basins, uint64_t bytes)
{
  // Beyond 2^30 basins the list of passes would outgrow its indices, so such a graph too is built slab by slab.
  if (const uint64_t needed = basins * GraphBytesPerBasin; needed > bytes || basins >= uint64_t{ 1 } << 30)
  {
    throw GraphTooLarge(std::to_string(basins), needed);
  }
}

std::vector<uint64_t>
ReplaceByRanks(uint64_t * values, size_t count)
{
  // Only the first of each run of equal values is sorted. A Pass serves as a pair of its position and the value.
  std::vector<Pass> starts;
  size_t            runs = count > 0 ? 1 : 0;
  for (size_t i = 1; i < count; ++i)
  {
    runs += values[i] != values[i - 1] ? 1 : 0;
  }
  starts.reserve(runs);
  for (size_t i = 0, end = 0; i < count; i = end)
  {
    for (end = i + 1; end < count && values[end] == values[i];)
    {
      ++end;
    }
    starts.push_back(PassOf(i, end - i, values[i]));
  }
  SortPasses(starts.data(), starts.size());
  std::vector<uint64_t> distinct;
  for (const Pass & run : starts)
  {
    if (distinct.empty() || distinct.back() != run.height)
    {
      distinct.push_back(run.height);
    }
    std::fill_n(values + FirstOf(run), SecondOf(run), distinct.size() - 1);
  }
  return distinct;
}
} // namespace cudaseg::watershed
