// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/launch.cuh"

#include <algorithm>

/** The launches that serve all the tiles of a batch. batch.h says what that is. */
namespace cudaseg::nuclei
{
/** Launches `kernel(tiles, arguments...)` with a row of blocks for each tile, so that blockIdx.y is the tile's index.
 * Each row has at least `threadsForItem` threads for each of the tile's `count` items. */
template <typename TTile, typename TKernel, typename... TArguments>
void
LaunchForTiles(Gpu                        gpu,
               const char *               name,
               TKernel                    kernel,
               const std::vector<TTile> & tiles,
               int                        threadsForItem,
               int                        blockSize,
               const TArguments &... arguments)
{
  int64_t most = 0;
  for (const TTile & tile : tiles)
  {
    most = std::max(most, tile.count);
  }
  if (most > 0)
  {
    const Buffer<TTile> table(gpu.context, tiles);
    LaunchShape         shape = GridFor(most * threadsForItem, blockSize);
    shape.grid.y = static_cast<unsigned>(tiles.size());
    Launch(gpu, name, kernel, shape, table.Data(), arguments...);
  }
}

template <typename TTile, typename TRule>
__global__ void
ForEachInTilesKernel(const TTile * tiles, TRule rule)
{
  const TTile tile = tiles[blockIdx.y];
  for (int64_t i = GlobalThread(); i < tile.count; i += GlobalThreads())
  {
    rule(tile, i);
  }
}

template <int64_t TGrain, typename TTile, typename TRule>
void
ForEachInTiles(Gpu gpu, const char * name, const std::vector<TTile> & tiles, const TRule & rule)
{
  LaunchForTiles(gpu, name, ForEachInTilesKernel<TTile, TRule>, tiles, 1, 64, rule);
}
} // namespace cudaseg::nuclei
