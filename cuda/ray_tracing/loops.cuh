// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/launch.cuh"
#include "ray_tracing/grid.h"

/** The GPU's loop over pixels. A thread takes a short column of them, so that it finds its place only once. */
namespace cudaseg::ray_tracing
{
/** The pixels of one thread. The lanes of a warp have neighbouring columns. */
struct Column
{
  static constexpr int MostRows = 8;
  static constexpr int WarpsInBlock = 4;

  static LaunchShape
  LaunchFor(const Grid & grid)
  {
    const int64_t blocks = DivideUp(grid.nx, WarpSize) * DivideUp(grid.ny, MostRows * WarpsInBlock) * grid.nz;
    return { dim3(static_cast<unsigned>(blocks)), dim3(WarpSize, WarpsInBlock) };
  }

  __device__ explicit Column(const Grid & grid)
  {
    const unsigned across = (grid.nx + WarpSize - 1U) / WarpSize;
    const unsigned down = (grid.ny + MostRows * WarpsInBlock - 1U) / (MostRows * WarpsInBlock);
    const unsigned band = blockIdx.x / across;
    const unsigned slice = grid.Is3D() ? band / down : 0;
    const auto     x = static_cast<int32_t>((blockIdx.x - band * across) * WarpSize + threadIdx.x);
    const auto     y = static_cast<int32_t>(((band - slice * down) * WarpsInBlock + threadIdx.y) * MostRows);
    const auto     z = static_cast<int32_t>(slice);
    rows = x < grid.nx ? Clamp(grid.ny - y, 0, int32_t{ MostRows }) : 0;
    source = rows > 0 ? (z * grid.ny + y) * grid.nx + x : 0;
    at = rows > 0 ? grid.At(x, y, z) : 0;
  }

  int32_t rows;
  int32_t source; ///< The first pixel's index in the frame.
  int32_t at;     ///< Its position on the grid.
};

template <typename TRule>
__global__ void
ForEachVoxelKernel(Grid grid, TRule rule)
{
  const Column column(grid);
#pragma unroll 1
  for (int32_t row = 0; row < column.rows; ++row)
  {
    rule(column.source + row * grid.nx, column.at + row * grid.pitch);
  }
}

/** Calls `rule(source, at)` for each pixel, with its index in the frame and its position on the grid. */
template <typename TRule>
void
ForEachVoxel(Gpu gpu, const char * name, const Grid & grid, const TRule & rule)
{
  Launch(gpu, name, ForEachVoxelKernel<TRule>, Column::LaunchFor(grid), grid, rule);
}
} // namespace cudaseg::ray_tracing
