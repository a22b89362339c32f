// SPDX-License-Identifier: Apache-2.0
#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "watershed/phases.h"

namespace cudaseg::watershed
{
namespace
{
constexpr int NarrowBlock = 128;

template <typename T>
void
JoinExitsOf(Gpu gpu, const T * relief, const Flow & flow, const Fronts & fronts)
{
  ForEach(gpu, "watershed: plateau exits", flow.shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    if (flow.codes[i] == Flat && JoinExit<Gpu>(flow, relief, i))
    {
      fronts.Append<Gpu>(1, &i, 1);
    }
  });
}

CUDASEG_HD void
AdvanceAndList(const Flow & flow, const Fronts & fronts, int64_t index, uint64_t distance)
{
  AdvanceVoxel<Gpu>(flow, index, distance, [&](int64_t reached) { fronts.Append<Gpu>(distance + 1, &reached, 1); });
  fronts.log.Note<Gpu>(flow, distance, index);
}

/** One block runs it, so a front costs two barriers and no launch. A thin plateau has as many fronts as voxels. */
__global__ void
AdvanceNarrowKernel(Flow flow, Fronts fronts)
{
  uint64_t distance = fronts.state->distance;
  for (int done = 0; done < FrontsPerVisit && distance < fronts.stopDistance; ++done, ++distance)
  {
    uint64_t *     sizeOfFront = &fronts.state->sizes[distance % 2];
    const uint64_t size = Atomic<Gpu>::Load(sizeOfFront);
    if (!fronts.IsNarrow(size))
    {
      break;
    }
    for (uint64_t i = threadIdx.x; i < size; i += blockDim.x)
    {
      AdvanceAndList(flow, fronts, fronts.List(distance)[i], distance);
    }
    __syncthreads();
    if (threadIdx.x == 0)
    {
      Atomic<Gpu>::Store(sizeOfFront, uint64_t{});
      fronts.state->distance = distance + 1;
    }
    __syncthreads();
  }
}
} // namespace

void
JoinExits(Gpu gpu, ConstPixels relief, const Flow & flow, const Fronts & fronts)
{
  relief.Visit(PixelTypes{}, [&](const auto * values) { JoinExitsOf(gpu, values, flow, fronts); });
}

void
AdvanceWide(Gpu gpu, const Flow & flow, const Fronts & fronts, const FrontState & now)
{
  const uint64_t distance = now.distance;
  if (now.Size() <= fronts.capacity)
  {
    ForEach(gpu, "watershed: plateau front", static_cast<int64_t>(now.Size()), [=] CUDASEG_LAMBDA(int64_t i) {
      AdvanceAndList(flow, fronts, fronts.List(distance)[i], distance);
    });
    return;
  }
  ForEach(gpu, "watershed: plateau scan", flow.shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    if (IsInFront(Atomic<Gpu>::Load(flow.codes + i), distance))
    {
      AdvanceAndList(flow, fronts, i, distance);
    }
  });
}

void
AdvanceNarrow(Gpu gpu, const Flow & flow, const Fronts & fronts)
{
  Launch(gpu, "watershed: narrow plateau fronts", AdvanceNarrowKernel, { dim3(1), dim3(NarrowBlock) }, flow, fronts);
}
} // namespace cudaseg::watershed
