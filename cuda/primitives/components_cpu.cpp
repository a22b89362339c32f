// SPDX-License-Identifier: Apache-2.0
#include "primitives/components.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "primitives/components_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Compiled for each instruction set for the sake of its bit counting.
HWY_BEFORE_NAMESPACE();
namespace cudaseg::detail::HWY_NAMESPACE
{
template <typename TIndex>
HWY_FLATTEN void
CountInRows(const BitImage image, int64_t begin, int64_t end, TIndex * counts)
{
  for (int64_t word = begin * image.grid.nx; word < end * image.grid.nx;)
  {
    for (int64_t column = 0; column < image.grid.nx; ++column, ++word)
    {
      counts[word] = static_cast<TIndex>(CountBits(image.RunStarts(word, column)));
    }
  }
}

/** Unites rows `begin` to `end` with the earlier rows that lie among them (Alone), or with those before them (Cpu). */
template <typename TExecutor, typename TIndex>
HWY_FLATTEN void
UniteRows(const RunLabels<TIndex> runs, int64_t begin, int64_t end, bool fullyConnected)
{
  const Shape grid = runs.image.grid;
  for (int64_t row = begin; row < end; ++row)
  {
    const int64_t first = row * grid.nx;
    if (runs.runsBefore[first] == runs.runsBefore[first + grid.nx])
    {
      continue;
    }
    ForEarlierRows(row % grid.ny, row / grid.ny, grid.ny, fullyConnected, [&](const EarlierRow & earlier) HWY_ATTR {
      if ((row - earlier.back >= begin) != std::is_same_v<TExecutor, Alone>)
      {
        return;
      }
      for (int64_t column = 0; column < grid.nx; ++column)
      {
        UniteWithRow<TExecutor>(runs, first + column, column, earlier, fullyConnected);
      }
    });
  }
}

template <typename TIndex>
void
Count(Context & context, const BitImage & image, TIndex * counts)
{
  ParallelRanges(context, image.grid.Rows(), DivideUp(1 << 14, image.grid.nx), [&](int64_t begin, int64_t end) {
    CountInRows(image, begin, end, counts);
  });
  counts[image.grid.Count()] = 0;
}

/** Within its slab a thread meets no other, and needs no atomic operation. The seams follow when all slabs are done. */
template <typename TIndex>
void
Unite(Context & context, const RunLabels<TIndex> & runs, bool fullyConnected)
{
  const Shape & grid = runs.image.grid;
  const int64_t share = DivideUp(grid.Rows(), 4 * int64_t{ context.Threads() });
  const int64_t slab = std::clamp(share, DivideUp(1 << 12, grid.nx), DivideUp(1 << 20, grid.nx));
  ParallelRanges(context, grid.Rows(), slab, [&](int64_t begin, int64_t end) {
    UniteRows<Alone>(runs, begin, end, fullyConnected);
  });
  ParallelRanges(context, grid.Rows(), slab, [&](int64_t begin, int64_t end) {
    UniteRows<Cpu>(runs, begin, std::min(end, begin + grid.ny + 1), fullyConnected);
  });
}
} // namespace cudaseg::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::detail
{
template <typename TIndex>
void
CountRuns(Cpu cpu, const BitImage & image, TIndex * counts)
{
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(Count<TIndex>)(cpu.context, image, counts);
}

template <typename TIndex>
void
UniteRuns(Cpu cpu, const RunLabels<TIndex> & runs, bool fullyConnected)
{
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(Unite<TIndex>)(cpu.context, runs, fullyConnected);
}

template void
CountRuns(Cpu, const BitImage &, uint32_t *);
template void
CountRuns(Cpu, const BitImage &, uint64_t *);
template void
UniteRuns(Cpu, const RunLabels<uint32_t> &, bool);
template void
UniteRuns(Cpu, const RunLabels<uint64_t> &, bool);
} // namespace cudaseg::detail
#endif
