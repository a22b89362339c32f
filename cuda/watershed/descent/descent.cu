// SPDX-License-Identifier: Apache-2.0
#include "watershed/descent/descent.h"

#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "watershed/phases.h"

namespace cudaseg::watershed
{
namespace
{
constexpr int TileVoxels = 2048;
constexpr int TileThreads = 256;
constexpr int VoxelsPerThread = TileVoxels / TileThreads;

/** The hops that a thread makes in one round over the volume. A round divides every path's length by at least this. */
constexpr int HopsPerRound = 8;

/** As in the paper, several rounds are queued before the host asks whether any pointer is left. */
constexpr int RoundsPerCheck = 3;

/** Most paths end within a tile, so pointers jump in shared memory first. Each voxel comes out with its label, or
 * with a pointer to where its path leaves the tile. */
template <typename TIndex, typename TLabel>
__global__ void
__launch_bounds__(TileThreads) JumpInTilesKernel(Flow flow, Tiling tiling, RunLabels<TIndex> minima, TLabel * labels)
{
  __shared__ uint16_t target[TileVoxels]; // A path's last voxel in the tile is its own target.
  __shared__ TLabel   result[TileVoxels];

  const Voxel   corner = tiling.Corner();
  const Shape & tile = tiling.tile;
  int64_t       indices[VoxelsPerThread];
  for (int k = 0; k < VoxelsPerThread; ++k)
  {
    const int   local = k * TileThreads + static_cast<int>(threadIdx.x);
    const Voxel in = VoxelAt(tile, local);
    const Voxel at{ corner.x + in.x, corner.y + in.y, corner.z + in.z };
    target[local] = static_cast<uint16_t>(local);
    indices[k] = -1;
    if (at.x >= flow.shape.nx || at.y >= flow.shape.ny || at.z >= flow.shape.nz)
    {
      continue;
    }
    indices[k] = IndexOf(flow.shape, at);
    const Code code = flow.codes[indices[k]];
    if (!HasStep(code))
    {
      result[local] = static_cast<TLabel>(minima.At(at));
      continue;
    }
    if (code == Stay)
    {
      result[local] = labels[indices[k]];
      continue;
    }
    const Voxel step = StepOf(code);
    const Voxel to{ in.x + step.x, in.y + step.y, in.z + step.z };
    if ((to.x | to.y | to.z) >= 0 && to.x < tile.nx && to.y < tile.ny && to.z < tile.nz)
    {
      target[local] = static_cast<uint16_t>(IndexOf(tile, to));
    }
    else
    {
      result[local] = PointerTo<TLabel>(indices[k] + flow.Offset(code));
    }
  }
  __syncthreads();

  uint16_t next[VoxelsPerThread];
  for (bool moved = true; moved;)
  {
    moved = false;
    for (int k = 0; k < VoxelsPerThread; ++k)
    {
      const uint16_t now = target[k * TileThreads + threadIdx.x];
      next[k] = target[target[target[now]]];
      moved |= next[k] != target[next[k]];
    }
    __syncthreads();
    for (int k = 0; k < VoxelsPerThread; ++k)
    {
      target[k * TileThreads + threadIdx.x] = next[k];
    }
    moved = __syncthreads_or(moved) != 0;
  }

  for (int k = 0; k < VoxelsPerThread; ++k)
  {
    if (indices[k] >= 0)
    {
      labels[indices[k]] = result[next[k]];
    }
  }
}

template <typename TIndex, typename TLabel>
void
JumpInTiles(Gpu gpu, const Flow & flow, const RunLabels<TIndex> & minima, TLabel * labels)
{
  const Tiling tiling(flow.shape, flow.shape.ny == 1 ? Shape{ 64, 1, 32 } : Shape{ 32, 8, 8 });
  Launch(gpu,
         "watershed: jump in tiles",
         JumpInTilesKernel<TIndex, TLabel>,
         { tiling.Grid(), dim3(TileThreads) },
         flow,
         tiling,
         minima,
         labels);
}

template <typename TLabel>
void
JumpAcrossTiles(Gpu gpu, TLabel * labels, int64_t voxels, TLabel basins)
{
  Buffer<uint32_t> flags(gpu.context, RoundsPerCheck);
  uint32_t *       unfinished = flags.Data();
  do
  {
    flags.Zero();
    for (int round = 0; round < RoundsPerCheck; ++round)
    {
      ForEach(gpu, "watershed: jump across tiles", voxels, [=] CUDASEG_LAMBDA(int64_t i) {
        if ((round > 0 && unfinished[round - 1] == 0) || labels[i] <= basins)
        {
          return;
        }
        TLabel value = labels[i];
        for (int hop = 0; hop < HopsPerRound && value > basins; ++hop)
        {
          value = Atomic<Gpu>::Load(labels + TargetOf(value));
        }
        Atomic<Gpu>::Store(labels + i, value);
        if (value > basins)
        {
          Atomic<Gpu>::Store(unfinished + round, 1U);
        }
      });
    }
    gpu.context.Tick();
  } while (gpu.context.Read(unfinished + RoundsPerCheck - 1) != 0);
}
} // namespace

void
JumpPointers(Gpu gpu, const Problem & problem, const Flow & flow, const Minima & minima)
{
  problem.labels.Visit(LabelTypes{}, [&](auto * labels) {
    std::visit([&](const auto & runs) { JumpInTiles(gpu, flow, runs, labels); }, minima.labels);
    JumpAcrossTiles(gpu, labels, flow.shape.Count(), static_cast<Pointee<decltype(labels)>>(minima.largestLabel));
  });
}
} // namespace cudaseg::watershed
