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
template <int VWidth, int VHeight, typename TIndex, typename TLabel>
__global__ void
__launch_bounds__(TileThreads) JumpInTilesKernel(Flow flow, Tiling tiling, RunLabels<TIndex> minima, TLabel * labels)
{
  constexpr unsigned  Depth = TileVoxels / (VWidth * VHeight);
  constexpr unsigned  SlicesAtOnce = TileThreads / (VWidth * VHeight);
  __shared__ uint16_t target[TileVoxels]; // A path's last voxel in the tile is its own target.
  __shared__ TLabel   result[TileVoxels];

  // A thread has a column of the tile.
  const Voxel    corner = tiling.Corner();
  const unsigned x = threadIdx.x % VWidth;
  const unsigned y = threadIdx.x / VWidth % VHeight;
  const unsigned firstZ = threadIdx.x / (VWidth * VHeight);
  const Voxel    first{ corner.x + x, corner.y + y, corner.z + firstZ };
  const int64_t  firstIndex = IndexOf(flow.shape, first);
  const int64_t  stride = SlicesAtOnce * flow.shape.Slice();
  const int64_t  left = first.x < flow.shape.nx && first.y < flow.shape.ny ? flow.shape.nz - first.z : 0;
  const auto     count = static_cast<int>(portable::Min<int64_t>(DivideUp(left, SlicesAtOnce), VoxelsPerThread));
  const auto     row = static_cast<TLabel>(flow.shape.nx);
  const auto     slice = static_cast<TLabel>(flow.shape.Slice());
  uint32_t       ends = 0; // They are rare, and are dealt with afterwards, when more lanes have one at the same time.
  for (int k = 0; k < VoxelsPerThread; ++k)
  {
    const unsigned local = k * TileThreads + threadIdx.x;
    const unsigned step = k < count ? flow.codes[firstIndex + k * stride] & StepBits : Masked;
    const int      dx = static_cast<int>(step & 3) - 1;
    const int      dy = static_cast<int>(step >> 2 & 3) - 1;
    const int      dz = static_cast<int>(step >> 4) - 1;
    const bool     staysInside = (x + dx < VWidth) & (y + dy < VHeight) & (firstZ + k * SlicesAtOnce + dz < Depth);
    const bool     moves = step < FirstState;
    target[local] = static_cast<uint16_t>(moves & staysInside ? local + dx + (dy + dz * VHeight) * VWidth : local);
    const auto index = static_cast<TLabel>(firstIndex) + k * SlicesAtOnce * slice;
    result[local] = moves ? PointerTo<TLabel>(index + dx + dy * row + dz * slice) : 0;
    ends |= (step > Masked) | (step == Stay) ? 1U << k : 0;
  }
  for (; ends != 0; ends &= ends - 1)
  {
    const int     k = LowestBit(ends);
    const int64_t index = firstIndex + k * stride;
    result[k * TileThreads + threadIdx.x] =
      HasStep(flow.codes[index]) ? labels[index]
                                 : static_cast<TLabel>(minima.At({ first.x, first.y, first.z + k * SlicesAtOnce }));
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
    if (k < count)
    {
      labels[firstIndex + k * stride] = result[next[k]];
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
         flow.shape.ny == 1 ? JumpInTilesKernel<64, 1, TIndex, TLabel> : JumpInTilesKernel<32, 8, TIndex, TLabel>,
         { tiling.Grid(), dim3(TileThreads) },
         flow,
         tiling,
         minima,
         labels);
}

template <typename TLabel>
__global__ void
JumpAcrossTilesKernel(TLabel * labels, int64_t voxels, TLabel basins, uint32_t * unfinished, int round)
{
  if (round > 0 && unfinished[round - 1] == 0)
  {
    return;
  }
  for (int64_t i = GlobalThread(); i < voxels; i += GlobalThreads())
  {
    TLabel value = labels[i];
    if (value > basins)
    {
      for (int hop = 0; hop < HopsPerRound && value > basins; ++hop)
      {
        value = Atomic<Gpu>::Load(labels + TargetOf(value));
      }
      Atomic<Gpu>::Store(labels + i, value);
      if (value > basins)
      {
        Atomic<Gpu>::Store(unfinished + round, 1U);
      }
    }
  }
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
      const LaunchShape grid = GridFor(DivideUp(voxels, VoxelsPerThread));
      Launch(gpu,
             "watershed: jump across tiles",
             JumpAcrossTilesKernel<TLabel>,
             grid,
             labels,
             voxels,
             basins,
             unfinished,
             round);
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
