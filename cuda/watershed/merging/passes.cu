// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/passes.h"

#include "cudaseg/primitives/for_each.cuh"
#include "primitives/atomic.cuh"

namespace cudaseg::watershed
{
namespace
{
template <typename T>
void
ListPassesOf(Gpu gpu, const Terrain & terrain, const T * relief, int64_t begin, int64_t end, const PassList & list)
{
  ForEach(gpu, "watershed: list passes", end - begin, [=] CUDASEG_LAMBDA(int64_t item) {
    ListPassesOfVoxel(terrain, relief, VoxelAt(terrain.shape, begin + item), [&](const Pass & pass) {
      if (const uint64_t at = Atomic<Gpu>::Add(list.count, uint64_t{ 1 }); at < static_cast<uint64_t>(list.capacity))
      {
        list.passes[at] = pass;
      }
    });
  });
}

template <typename T>
void
FindFloorsOf(Gpu gpu, const Shape & shape, const T * relief, const uint32_t * ids, BasinMeasures * measures)
{
  ForEach(gpu, "watershed: find floors", shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    OfferFloor<Gpu>(shape, relief, ids, VoxelAt(shape, i), measures);
  });
}

/** A warp takes 32 voxels, and the first lane of each run of equal ids adds the run's length. */
__global__ void
CountVoxelsKernel(const uint32_t * ids, int64_t count, BasinMeasures * measures)
{
  const int lane = static_cast<int>(threadIdx.x) % WarpSize;
  for (int64_t i = GlobalThread(); i - lane < count; i += GlobalThreads())
  {
    const uint32_t id = i < count ? ids[i] : 0;
    const bool     startsRun = __shfl_up_sync(FullWarp, id, 1) != id || lane == 0;
    const uint32_t later = __ballot_sync(FullWarp, startsRun) >> lane >> 1;
    if (startsRun && id != 0)
    {
      Atomic<Gpu>::Add(&measures[id].voxels,
                       static_cast<uint64_t>(later != 0 ? LowestBit(later) + 1 : WarpSize - lane));
    }
  }
}
} // namespace

void
ListPasses(Gpu gpu, const Terrain & terrain, int64_t begin, int64_t end, const PassList & list)
{
  terrain.relief.Visit(PixelTypes{},
                       [&](const auto * relief) { ListPassesOf(gpu, terrain, relief, begin, end, list); });
}

void
FindFloors(Gpu gpu, const Terrain & terrain, BasinMeasures * measures)
{
  terrain.relief.Visit(PixelTypes{},
                       [&](const auto * relief) { FindFloorsOf(gpu, terrain.shape, relief, terrain.ids, measures); });
}

void
CountVoxels(Gpu gpu, const uint32_t * ids, int64_t count, BasinMeasures * measures)
{
  Launch(gpu, "watershed: count voxels", CountVoxelsKernel, GridFor(count), ids, count, measures);
}
} // namespace cudaseg::watershed
