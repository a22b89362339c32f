// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "cudaseg/primitives/for_each_pixel.h"
#include "cudaseg/ray_tracing/grid.h"

namespace cudaseg::rays
{
/** Calls `rule(source, at)` for each pixel, with its index in the frame and its position on the grid. The CPU also has
 * a vectorised form, in pixels_cpu.cpp. */
template <typename TExecutor, typename TRule>
void
ForEachVoxel(TExecutor executor, const char * name, const Grid & grid, const TRule & rule)
{
  ForEachPixel(executor, name, grid.nx, grid.Rows(), [=] CUDASEG_HD(int x, int row) {
    rule(int64_t{ row } * grid.nx + x, grid.RowStart(row) + x);
  });
}

/** ForEach for items that take long enough to share out a few hundred at a time. */
template <typename TExecutor, typename TRule>
void
ForEachCostly(TExecutor executor, const char * name, int64_t count, const TRule & rule)
{
  if constexpr (std::is_same_v<TExecutor, Cpu>)
  {
    ParallelRanges(executor.context, count, 512, [&](int64_t begin, int64_t end) {
      const TRule local = rule; // Stores through byte pointers cannot alias a local.
      for (int64_t i = begin; i < end; ++i)
      {
        local(i);
      }
    });
  }
  else
  {
    ForEach(executor, name, count, rule);
  }
}
} // namespace cudaseg::rays
