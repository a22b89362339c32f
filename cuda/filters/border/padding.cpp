// SPDX-License-Identifier: Apache-2.0
#include "filters/border/problem.h"
#include "filters/packing/packing.h"
#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/buffer.h"

#include <algorithm>

namespace cudaseg
{
namespace
{
Shape
PaddedShape(const Shape & shape, const Voxel & margin)
{
  constexpr double MostVoxels = 1e17; // Their bytes can still be counted.
  const auto       side = [](int64_t size, int64_t more) {
    return static_cast<double>(size) + 2 * static_cast<double>(more);
  };
  if (std::min({ margin.x, margin.y, margin.z }) < 0 ||
      side(shape.nx, margin.x) * side(shape.ny, margin.y) * side(shape.nz, margin.z) > MostVoxels)
  {
    throw Error(ErrorKind::InvalidInput, "the margin around the image is negative or too large");
  }
  return { shape.nx + 2 * margin.x, shape.ny + 2 * margin.y, shape.nz + 2 * margin.z };
}
} // namespace

void
FilterWithPadding(Context &                context,
                  ConstPixels              input,
                  Pixels                   output,
                  const Shape &            shape,
                  const Padding &          padding,
                  const WholeImageFilter & filter)
{
  const Shape    padded = PaddedShape(shape, padding.margin);
  const uint64_t constant =
    padding.border == Border::Constant ? packing::BitsOf(padding.constant, input.Type(), "border's constant") : 0;
  if (shape.Count() == 0 || padded.Count() == shape.Count())
  {
    filter(input, output, shape);
    return;
  }
  const Buffer<char> before(context, padded.Count() * input.Type().bytes);
  const Buffer<char> after(context, padded.Count() * output.Type().bytes);
  Dispatch(context, [&](auto executor) {
    padding::Run(executor, input, before.Data(), { shape, padded, padding.margin, padding.border }, constant);
  });
  filter({ before.Data(), input.Type() }, { after.Data(), output.Type() }, padded);
  Crop(context, after.Data(), output.Data(), output.Type().bytes, { padded, padding.margin, shape });
}
} // namespace cudaseg
