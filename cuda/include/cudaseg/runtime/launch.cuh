// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/shape.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <type_traits>

namespace cudaseg
{
inline constexpr unsigned FullWarp = 0xffffffffU;
inline constexpr int      WarpSize = 32;

struct LaunchShape
{
  dim3   grid;
  dim3   block;
  size_t sharedBytes = 0;
};

/** Queues a kernel on the context's stream. `name` appears in errors and timings. */
template <typename... TParameters, typename... TArguments>
void
Launch(Gpu          gpu,
       const char * name,
       void (*kernel)(TParameters...),
       const LaunchShape & shape,
       const TArguments &... arguments)
{
  // The host's side of a host-device lambda is copied through a function pointer, of which each object file has its
  // own. If two files use the lambda, the linker may join one file's launch to the other's pointer, which is still
  // null.
  static_assert((std::is_trivially_copyable_v<TParameters> && ...),
                "A kernel's arguments must be trivially copyable, and a __host__ __device__ lambda is not. Mark the "
                "lambda CUDASEG_LAMBDA, or use a struct with a CUDASEG_HD operator().");
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = shape.grid;
  configuration.blockDim = shape.block;
  configuration.dynamicSmemBytes = shape.sharedBytes;
  configuration.stream = static_cast<cudaStream_t>(gpu.context.Stream());
  gpu.context.Enqueue(name, [&] { device::Check(cudaLaunchKernelEx(&configuration, kernel, arguments...), name); });
}

/** The block's share of LaunchShape::sharedBytes. */
template <typename T>
__device__ T *
DynamicShared()
{
  extern __shared__ __align__(16) unsigned char dynamicShared[];
  return reinterpret_cast<T *>(dynamicShared);
}

/** A one-dimensional launch for a loop from GlobalThread() in steps of GlobalThreads(). */
inline LaunchShape
GridFor(int64_t items, int blockSize = 256)
{
  const int64_t blocks = std::clamp<int64_t>(DivideUp(items, blockSize), 1, 1 << 20);
  return { dim3(static_cast<unsigned>(blocks)), dim3(static_cast<unsigned>(blockSize)) };
}

__device__ inline int64_t
GlobalThread()
{
  return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline int64_t
GlobalThreads()
{
  return static_cast<int64_t>(gridDim.x) * blockDim.x;
}

/** Cuts an image into boxes, one for each block of a one-dimensional grid, which has no 65,535 limit. */
struct Tiling
{
  Tiling(const Shape & image, const Shape & tileShape)
    : tile(tileShape)
    , tiles{ DivideUp(image.nx, tile.nx), DivideUp(image.ny, tile.ny), DivideUp(image.nz, tile.nz) }
  {}

  dim3
  Grid() const
  {
    return { static_cast<unsigned>(tiles.Count()) };
  }

  /** The first voxel of this block's box. */
  __device__ Voxel
  Corner() const
  {
    const Voxel at = VoxelAt(tiles, blockIdx.x);
    return { at.x * tile.nx, at.y * tile.ny, at.z * tile.nz };
  }

  Shape tile;
  Shape tiles;
};
} // namespace cudaseg
