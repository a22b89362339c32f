// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/launch.cuh"

namespace cudaseg
{
template <typename TRule>
__global__ void
ForEachPixelKernel(Shape shape, TRule rule)
{
  for (int64_t i = GlobalThread(); i < shape.Count(); i += GlobalThreads())
  {
    const Voxel at = VoxelAt(shape, i);
    rule(static_cast<int>(at.x), static_cast<int>(at.y));
  }
}

/** Calls `rule(x, y)` for each pixel of a picture, with neighbouring threads along a row. */
template <typename TRule>
void
ForEachPixel(Gpu gpu, const char * name, int width, int height, const TRule & rule)
{
  if (const Shape shape{ width, height, 1 }; shape.Count() > 0)
  {
    Launch(gpu, name, ForEachPixelKernel<TRule>, GridFor(shape.Count()), shape, rule);
  }
}
} // namespace cudaseg
