// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/geometry.h"
#include "cudaseg/runtime/launch.cuh"

/** A block filters a tile, from a copy in shared memory that includes its margin. */
namespace cudaseg::neighbourhood
{
inline constexpr int    TileThreads = 256;
inline constexpr size_t SharedLimit = size_t{ 48 } << 10;

/** The linear index of the voxel whose value stands at a position, or -1 for the constant. */
__device__ inline int64_t
SourceVoxel(const Shape & whole, const Voxel & corner, const Voxel & offset, Border border)
{
  const Voxel source{ SourceIndex(corner.x + offset.x, whole.nx, border),
                      SourceIndex(corner.y + offset.y, whole.ny, border),
                      SourceIndex(corner.z + offset.z, whole.nz, border) };
  return (source.x | source.y | source.z) < 0 ? -1 : IndexOf(whole, source);
}

/** The block copies a box to shared memory, and waits for it. `read` takes a SourceVoxel. */
template <typename TValue, typename TRead>
__device__ void
StageBox(const Shape & whole, const Voxel & corner, const Shape & size, Border border, TValue * box, const TRead & read)
{
  const auto count = static_cast<unsigned>(size.Count());
  for (unsigned i = threadIdx.x; i < count; i += TileThreads)
  {
    box[i] = read(SourceVoxel(whole, corner, VoxelAt(size, i), border));
  }
  __syncthreads();
}

/** Calls `launch(part, first)` for slabs of a window, where `first` is the part's index in the output. A slab is
 * whole tiles deep and about `voxels` large, so that long work reports progress and can be cancelled. */
template <typename TLaunch>
void
ForEachSlab(Gpu gpu, const Window & window, const Shape & tile, int64_t voxels, const TLaunch & launch)
{
  const bool    flat = window.size.nz == 1;
  const int64_t layers = flat ? window.size.ny : window.size.nz;
  const int64_t layerSize = window.size.Count() / layers;
  const int64_t depth = RoundUp(std::max<int64_t>(1, voxels / layerSize), flat ? tile.ny : tile.nz);
  gpu.context.BeginPhase(1);
  for (int64_t layer = 0; layer < layers; layer += depth)
  {
    if (layer > 0)
    {
      gpu.context.Synchronize();
      gpu.context.Tick(static_cast<double>(layer) / static_cast<double>(layers));
    }
    Window part = window;
    (flat ? part.corner.y : part.corner.z) += layer;
    (flat ? part.size.ny : part.size.nz) = std::min(depth, layers - layer);
    launch(part, layer * layerSize);
  }
}

/** A slab for ForEachSlab that takes some milliseconds, and is still enough to fill a large GPU. */
inline int64_t
SlabVoxelsFor(const Shape & extent)
{
  return std::max<int64_t>(1 << 18, (int64_t{ 1 } << 32) / extent.Count());
}
} // namespace cudaseg::neighbourhood
