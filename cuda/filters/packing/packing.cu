// SPDX-License-Identifier: Apache-2.0
#include "filters/packing/packing.h"

#include "primitives/bit_image.cuh"
#include "cudaseg/primitives/for_each.cuh"

namespace cudaseg::packing
{
namespace
{
template <typename T>
void
PackPixels(Gpu gpu, const T * input, const Shape & shape, const Equals & test, bool wanted, const BitImage & image)
{
  PackBits(gpu, "pack bits", shape, image, [=] CUDASEG_LAMBDA(int64_t i) { return test(input[i]) == wanted; });
}

template <typename T>
void
RepaintPixels(Gpu gpu, const T * input, T * output, const Shape & shape, const BitImage & image, const Repainting & how)
{
  ForEach(gpu, "repaint from bits", shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const Voxel at = VoxelAt(shape, i);
    output[i] = how(input[i], (image.words[IndexOf(image.grid, { at.x >> 5, at.y, at.z })] >> (at.x & 31) & 1) != 0);
  });
}
} // namespace

void
Pack(Gpu gpu, ConstPixels input, const Shape & shape, const Equals & test, bool wanted, const BitImage & image)
{
  VisitWidth(input.Type(), [&](auto zero) {
    PackPixels(gpu, static_cast<const decltype(zero) *>(input.Data()), shape, test, wanted, image);
  });
}

void
Repaint(Gpu gpu, ConstPixels input, void * output, const Shape & shape, const BitImage & image, const Repainting & how)
{
  VisitWidth(input.Type(), [&](auto zero) {
    using T = decltype(zero);
    RepaintPixels(gpu, static_cast<const T *>(input.Data()), static_cast<T *>(output), shape, image, how);
  });
}
} // namespace cudaseg::packing
