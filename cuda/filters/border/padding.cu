// SPDX-License-Identifier: Apache-2.0
#include "filters/border/problem.h"
#include "filters/packing/packing.h"
#include "cudaseg/primitives/for_each.cuh"

namespace cudaseg::padding
{
namespace
{
template <typename TBits>
void
PadPixels(Gpu gpu, const TBits * input, TBits * output, const Geometry & geometry, TBits constant)
{
  ForEach(gpu, "pad", geometry.padded.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const Voxel at = VoxelAt(geometry.padded, i);
    output[i] = geometry.ValueAt(input, geometry.SourceRow(at.y, at.z), at.x, constant);
  });
}
} // namespace

void
Run(Gpu gpu, ConstPixels input, void * output, const Geometry & geometry, uint64_t constant)
{
  packing::VisitWidth(input.Type(), [&](auto zero) {
    using Bits = decltype(zero);
    const auto * pixels = static_cast<const Bits *>(input.Data());
    PadPixels(gpu, pixels, static_cast<Bits *>(output), geometry, static_cast<Bits>(constant));
  });
}
} // namespace cudaseg::padding
