// SPDX-License-Identifier: Apache-2.0
#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "watershed/phases.h"

namespace cudaseg::watershed
{
namespace
{
constexpr int NarrowBlock = 256;

/** A warp takes a few words of 32 voxels. A lane for each finds those beside an exit, and the whole warp then does
 * them. */
constexpr int WordsInWarp = 16;

template <typename T>
__global__ void
JoinExitsKernel(const T * relief, Flow flow, ExitBits exits, Fronts fronts)
{
  constexpr int64_t WarpVoxels = int64_t{ WordsInWarp } * WarpSize;
  const int         lane = static_cast<int>(threadIdx.x) % WarpSize;
  const int64_t     voxels = flow.shape.Count();
  for (int64_t first = GlobalThread() / WarpSize * WarpVoxels; first < voxels;
       first += GlobalThreads() / WarpSize * WarpVoxels)
  {
    const uint32_t own = lane < WordsInWarp ? BesideExits(flow, exits, first + int64_t{ lane } * WarpSize) : 0;
    for (uint32_t left = __ballot_sync(FullWarp, own != 0); left != 0; left &= left - 1)
    {
      const int64_t i = first + int64_t{ LowestBit(left) } * WarpSize + lane;
      if ((__shfl_sync(FullWarp, own, LowestBit(left)) >> lane & 1) != 0 && i < voxels &&
          Atomic<Gpu>::Load(flow.codes + i) == Flat && JoinExit<Gpu>(flow, relief, i))
      {
        fronts.Append<Gpu>(1, &i, 1);
      }
    }
  }
}

__device__ void
AdvanceAndList(const Flow & flow, const Fronts & fronts, int64_t index, uint64_t distance)
{
  // All threads append to one list, so each asks for its room there only once.
  uint64_t claimed = 0; // It has a bit for the step to each neighbour that this voxel has claimed.
  AdvanceVoxel<Gpu>(flow, index, distance, [&](Code step, int64_t) { claimed |= uint64_t{ 1 } << step; });
  if (claimed != 0)
  {
    uint64_t at = Atomic<Gpu>::Add(&fronts.state->sizes[(distance + 1) % 3], static_cast<uint64_t>(__popcll(claimed)));
    for (; claimed != 0 && at < fronts.capacity; claimed &= claimed - 1, ++at)
    {
      fronts.List(distance + 1)[at] =
        index + flow.Offset(static_cast<Code>(__ffsll(static_cast<long long>(claimed)) - 1));
    }
  }
  fronts.log.Note<Gpu>(flow, distance, index);
}

/** It reads the front's size itself, so the host can queue many fronts without waiting. */
__global__ void
AdvanceWideKernel(Flow flow, Fronts fronts, uint64_t distance)
{
  const uint64_t size = fronts.state->sizes[distance % 3];
  const bool     isListed = size <= fronts.capacity;
  if (GlobalThread() == 0)
  {
    fronts.MoveOn<Gpu>(distance);
  }
  for (int64_t i = GlobalThread(), end = isListed ? static_cast<int64_t>(size) : flow.shape.Count(); i < end;
       i += GlobalThreads())
  {
    if (isListed || IsInFront(Atomic<Gpu>::Load(flow.codes + i), distance))
    {
      AdvanceAndList(flow, fronts, isListed ? fronts.List(distance)[i] : i, distance);
    }
  }
}

/** One block runs it, so a front costs a barrier and no launch. A thin plateau has as many fronts as voxels. */
__global__ void
AdvanceNarrowKernel(Flow flow, Fronts fronts)
{
  uint64_t distance = Atomic<Gpu>::Load(&fronts.state->distance);
  for (int done = 0; done < FrontsPerVisit && distance < fronts.stopDistance; ++done, ++distance)
  {
    __syncthreads();
    const uint64_t size = Atomic<Gpu>::Load(&fronts.state->sizes[distance % 3]);
    if (!fronts.IsNarrow(size))
    {
      break;
    }
    if (threadIdx.x == 0)
    {
      fronts.MoveOn<Gpu>(distance);
    }
    for (uint64_t i = threadIdx.x; i < size; i += blockDim.x)
    {
      AdvanceAndList(flow, fronts, fronts.List(distance)[i], distance);
    }
  }
}
} // namespace

void
JoinExits(Gpu gpu, ConstPixels relief, const Flow & flow, ExitBits exits, const Fronts & fronts)
{
  const LaunchShape grid = GridFor(DivideUp(flow.shape.Count(), WordsInWarp));
  relief.Visit(PixelTypes{}, [&](const auto * values) {
    Launch(
      gpu, "watershed: plateau exits", JoinExitsKernel<Pointee<decltype(values)>>, grid, values, flow, exits, fronts);
  });
}

void
AdvanceWide(Gpu gpu, const Flow & flow, const Fronts & fronts, uint64_t distance)
{
  constexpr uint64_t MostThreads = 1 << 18; // That many fill the largest card.
  const LaunchShape  grid = GridFor(static_cast<int64_t>(std::min(fronts.capacity, MostThreads)));
  Launch(gpu, "watershed: plateau front", AdvanceWideKernel, grid, flow, fronts, distance);
}

void
AdvanceNarrow(Gpu gpu, const Flow & flow, const Fronts & fronts)
{
  Launch(gpu, "watershed: narrow plateau fronts", AdvanceNarrowKernel, { dim3(1), dim3(NarrowBlock) }, flow, fronts);
}
} // namespace cudaseg::watershed
