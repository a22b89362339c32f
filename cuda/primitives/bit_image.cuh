// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bit_image.h"
#include "cudaseg/runtime/launch.cuh"

namespace cudaseg
{
/** The words that a warp packs one after another, so that it works out its place only once for them. */
inline constexpr int WordsInWarp = 8;

template <typename TPredicate>
__global__ void
PackBitsKernel(BitImage image, int64_t nx, TPredicate isSet)
{
  const int     lane = static_cast<int>(threadIdx.x) % WarpSize;
  const int64_t words = image.grid.Count();
  for (int64_t first = GlobalThread() / WarpSize * WordsInWarp; first < words;
       first += GlobalThreads() / WarpSize * WordsInWarp)
  {
    const Voxel at = VoxelAt(image.grid, first);
    const auto  count = static_cast<int>(words - first < WordsInWarp ? words - first : WordsInWarp);
    int64_t     index = (at.z * image.grid.ny + at.y) * nx + at.x * WarpSize + lane;
    int64_t     left = nx - at.x * WarpSize; // The voxels from this word to the end of the row.
    uint32_t    own = 0;
    for (int k = 0; k < count; ++k)
    {
      const uint32_t bits = __ballot_sync(FullWarp, lane < left && isSet(index));
      own = lane == k ? bits : own;
      index += left < WarpSize ? left : WarpSize;
      left = left <= WarpSize ? nx : left - WarpSize;
    }
    if (lane < count)
    {
      image.words[first + lane] = own;
    }
  }
}

/** Sets the bit of each voxel of `shape` for whose linear index `isSet` holds, and clears the rest. */
template <typename TPredicate>
void
PackBits(Gpu gpu, const char * name, const Shape & shape, const BitImage & image, const TPredicate & isSet)
{
  Launch(gpu,
         name,
         PackBitsKernel<TPredicate>,
         GridFor(DivideUp(image.grid.Count(), WordsInWarp) * WarpSize),
         image,
         shape.nx,
         isSet);
}
} // namespace cudaseg
