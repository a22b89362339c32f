// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/basin_graph.h"

#include "runtime/message.h"

#include <hwy/contrib/sort/vqsort.h>

namespace cudaseg::watershed
{
namespace
{
void
Sort(std::vector<Pass> & passes)
{
  static_assert(sizeof(Pass) == sizeof(hwy::uint128_t) && offsetof(Pass, height) == offsetof(hwy::uint128_t, hi));
  hwy::VQSort(reinterpret_cast<hwy::uint128_t *>(passes.data()), passes.size(), hwy::SortAscending());
}
} // namespace

BasinGraph::BasinGraph(uint64_t basins, uint64_t bytes)
{
  RequireBasinsFitPasses(basins);
  measures.resize(basins + 1);
  const uint64_t spare = bytes - std::min(bytes, basins * BytesPerBasin);
  m_Capacity = 2 * basins + std::min(14 * basins, spare / sizeof(Pass)) + 16;
  passes.reserve(m_Capacity);
  AdviseHugePages(passes.data(), m_Capacity * sizeof(Pass));
}

void
BasinGraph::Add(const Pass * first, int64_t count)
{
  for (const Pass * end = first + count; first != end;)
  {
    if (passes.size() == m_Capacity)
    {
      KeepForest();
    }
    const size_t part = std::min<size_t>(end - first, m_Capacity - passes.size());
    passes.insert(passes.end(), first, first + part);
    first += part;
  }
}

void
BasinGraph::KeepForest()
{
  Sort(passes);
  Regions regions(measures.size());
  size_t  kept = 0;
  for (const Pass & pass : passes)
  {
    if (const auto [a, b] = regions.Sides(pass); a != b)
    {
      regions.Attach(b, a);
      passes[kept++] = pass;
    }
  }
  passes.resize(kept);
}

void
BasinGraph::Finish()
{
  KeepForest();
  passes.shrink_to_fit();
}

void
RequireBasinsFitPasses(uint64_t basins)
{
  Require(basins < UINT32_MAX, basins, " basins are too many to merge, which takes fewer than 2^32; smooth the image");
}

void
RequireGraphFits(uint64_t basins, uint64_t bytes)
{
  if (const uint64_t needed = basins * BasinGraph::BytesPerBasin; needed > bytes)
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
  Sort(starts);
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
