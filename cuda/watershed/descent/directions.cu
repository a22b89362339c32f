// SPDX-License-Identifier: Apache-2.0
#include "primitives/bit_image.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "watershed/phases.h"

namespace cudaseg::watershed
{
namespace
{
/** A warp reads whole cache lines of each neighbouring row, so the L1 cache does the work of a shared-memory tile. */
template <typename T>
void
WriteDirections(Gpu gpu, const Flow & flow, const T * relief, const uint8_t * mask)
{
  ForEach(gpu, "watershed: directions", flow.shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    flow.codes[i] = Direction(flow, relief, mask, VoxelAt(flow.shape, i));
  });
}

template <typename T>
void
WriteSteepestDirections(Gpu gpu, const Flow & flow, const T * relief, const uint8_t * mask, const Slopes & slopes)
{
  ForEach(gpu, "watershed: directions by slope", flow.shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    flow.codes[i] = SteepestDirection(flow, relief, mask, VoxelAt(flow.shape, i), slopes);
  });
}
} // namespace

void
FindDirections(Gpu gpu, const Problem & problem, const Flow & flow)
{
  problem.relief.Visit(PixelTypes{}, [&](const auto * relief) {
    if (problem.slopes)
    {
      WriteSteepestDirections(gpu, flow, relief, problem.mask, *problem.slopes);
      return;
    }
    WriteDirections(gpu, flow, relief, problem.mask);
  });
}

void
MarkMinima(Gpu gpu, const Flow & flow, const BitImage & bits)
{
  const Code * codes = flow.codes;
  PackBits(
    gpu, "watershed: mark minima", flow.shape, bits, [=] CUDASEG_LAMBDA(int64_t i) { return IsMinimum(codes[i]); });
}
} // namespace cudaseg::watershed
