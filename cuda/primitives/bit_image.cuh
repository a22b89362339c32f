// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bit_image.h"
#include "cudaseg/runtime/launch.cuh"

namespace cudaseg
{
/** Each warp packs one word of 32 voxels. */
template <typename TPredicate>
__global__ void
PackBitsKernel(BitImage image, int64_t nx, TPredicate isSet)
{
  const int lane = static_cast<int>(threadIdx.x) % WarpSize;
  for (int64_t word = GlobalThread() / WarpSize; word < image.grid.Count(); word += GlobalThreads() / WarpSize)
  {
    const Voxel    at = VoxelAt(image.grid, word);
    const int64_t  x = at.x * WarpSize + lane;
    const uint32_t bits = __ballot_sync(FullWarp, x < nx && isSet((at.z * image.grid.ny + at.y) * nx + x));
    if (lane == 0)
    {
      image.words[word] = bits;
    }
  }
}

/** Sets the bit of each voxel of `shape` for whose linear index `isSet` holds, and clears the rest. */
template <typename TPredicate>
void
PackBits(Gpu gpu, const char * name, const Shape & shape, const BitImage & image, const TPredicate & isSet)
{
  Launch(gpu, name, PackBitsKernel<TPredicate>, GridFor(image.grid.Count() * WarpSize), image, shape.nx, isSet);
}
} // namespace cudaseg
