// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/features/flux.h"
#include "ray_tracing/loops.cuh"

/** The GPU's flux of a 2D picture. A thread keeps a pixel's neighbours in registers as it goes down its column. */
namespace cudaseg::ray_tracing
{
template <int TChannels>
__global__ void
FluxKernel(AddFlux<TChannels, false> rule)
{
  const Grid & grid = rule.picture.grid;
  const Column column(grid);
  if (column.rows == 0)
  {
    return;
  }
  int32_t         near[TChannels * 9] = {};
  uint32_t        rowsWithHoles = 0; // The lowest bit is for the row that was read last.
  const int16_t * next = rule.picture.Channel(rule.first) + (column.at - grid.pitch);
#pragma unroll
  for (int32_t row = -2; row < Column::MostRows; ++row, next += grid.pitch)
  {
    if (row >= column.rows)
    {
      return;
    }
#pragma unroll
    for (int i = 0; i < TChannels * 9; ++i)
    {
      near[i] = i % 9 < 6 ? near[i + 3] : (next + int64_t{ i / 9 } * grid.size)[i % 3 - 1];
    }
    rowsWithHoles = rowsWithHoles << 1 | (Min(Min(near[6], near[7]), near[8]) == MissingFeature ? 1 : 0);
    if (row >= 0)
    {
      const int32_t at = column.at + row * grid.pitch;
      (rowsWithHoles & 7) != 0 ? rule.template Add<true>(at, near + 4, 9, 3)
                               : rule.template Add<false>(at, near + 4, 9, 3);
    }
  }
}

template <int TChannels>
void
ForEachVoxel(Gpu gpu, const char * name, const Grid & grid, const AddFlux<TChannels, false> & rule)
{
  Launch(gpu, name, FluxKernel<TChannels>, Column::LaunchFor(grid), rule);
}
} // namespace cudaseg::ray_tracing
