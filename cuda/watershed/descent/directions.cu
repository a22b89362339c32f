// SPDX-License-Identifier: Apache-2.0
#include "primitives/atomic.cuh"
#include "primitives/bit_image.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "watershed/phases.h"

namespace cudaseg::watershed
{
namespace
{
/** Direction for face neighbours without a mask. A thread walks along z, so it works out its place once, and keeps the
 * heights before and after. A neighbour outside the volume is replaced by the voxel itself, and is not counted as
 * equal. */
template <typename T>
__global__ void
FaceDirectionsKernel(Flow flow, ExitBits exits, const T * __restrict__ relief, int depth)
{
  const Shape & shape = flow.shape;
  const int64_t slice = shape.Slice();
  for (int64_t item = GlobalThread(); item < slice * DivideUp(shape.nz, depth); item += GlobalThreads())
  {
    Voxel at = VoxelAt(shape, item);
    at.z *= depth;
    const int64_t aside[4] = {
      at.y > 0 ? -shape.nx : 0, at.x > 0 ? -1 : 0, at.x + 1 < shape.nx ? 1 : 0, at.y + 1 < shape.ny ? shape.nx : 0
    };
    const int left = static_cast<int>(portable::Min<int64_t>(shape.nz - at.z, depth + 1));
    int64_t   index = IndexOf(shape, at);
    bool      hasBefore = at.z > 0;
    T         before = relief[hasBefore ? index - slice : index];
    T         value = relief[index];
    for (int k = 0; k < depth && k < left; ++k, index += slice)
    {
      const T *  centre = relief + index;
      const bool hasAfter = k + 1 < left;
      const T    after = hasAfter ? centre[slice] : value;
      T          lowest = value;
      unsigned   code = Pit;
      bool       hasEqual = false;
      const auto consider = [&](T neighbour, bool isInside, Code step) {
        hasEqual |= isInside & (neighbour == value);
        code = neighbour < lowest ? step : code;
        lowest = neighbour < lowest ? neighbour : lowest;
      };
      consider(before, hasBefore, StepCode(0, 0, -1));
      consider(centre[aside[0]], aside[0] != 0, StepCode(0, -1, 0));
      consider(centre[aside[1]], aside[1] != 0, StepCode(-1, 0, 0));
      consider(centre[aside[2]], aside[2] != 0, StepCode(1, 0, 0));
      consider(centre[aside[3]], aside[3] != 0, StepCode(0, 1, 0));
      consider(after, hasAfter, StepCode(0, 0, 1));
      if (code != Pit && hasEqual)
      {
        exits.Set<Gpu>(index);
      }
      // NOLINTNEXTLINE(misc-redundant-expression): NaN
      flow.codes[index] = static_cast<Code>(value != value ? Masked : (code == Pit && hasEqual ? Flat : code));
      before = value;
      value = after;
      hasBefore = true;
    }
  }
}

/** A warp reads whole cache lines of each neighbouring row, so the L1 cache does the work of a shared-memory tile. */
template <typename T>
void
WriteDirections(Gpu gpu, const Flow & flow, ExitBits exits, const T * relief, const uint8_t * mask)
{
  if (mask == nullptr && !flow.fullyConnected)
  {
    const int         depth = flow.shape.Count() < 1 << 20 ? 4 : 16; // A small volume needs all its threads.
    const LaunchShape grid = GridFor(flow.shape.Slice() * DivideUp(flow.shape.nz, depth));
    Launch(gpu, "watershed: face directions", FaceDirectionsKernel<T>, grid, flow, exits, relief, depth);
    return;
  }
  ForEach(gpu, "watershed: directions", flow.shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    flow.codes[i] = Direction<Gpu>(flow, exits, relief, mask, VoxelAt(flow.shape, i));
  });
}

template <typename T>
void
WriteSteepestDirections(Gpu             gpu,
                        const Flow &    flow,
                        ExitBits        exits,
                        const T *       relief,
                        const uint8_t * mask,
                        const Slopes &  slopes)
{
  ForEach(gpu, "watershed: directions by slope", flow.shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    flow.codes[i] = SteepestDirection<Gpu>(flow, exits, relief, mask, VoxelAt(flow.shape, i), slopes);
  });
}
} // namespace

void
FindDirections(Gpu gpu, const Problem & problem, const Flow & flow, ExitBits exits)
{
  problem.relief.Visit(PixelTypes{}, [&](const auto * relief) {
    if (problem.slopes)
    {
      WriteSteepestDirections(gpu, flow, exits, relief, problem.mask, *problem.slopes);
      return;
    }
    WriteDirections(gpu, flow, exits, relief, problem.mask);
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
