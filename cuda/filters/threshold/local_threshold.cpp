// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/threshold/local_threshold.h"

#include "filters/threshold/rules.h"
#include "cudaseg/runtime/buffer.h"

#include <algorithm>
#include <string>

namespace cudaseg
{
namespace
{
/** A block covers 3 sigma on each side of its centre. */
constexpr int64_t SigmasPerBlock = 6;

double
SigmaOf(int64_t blockSize)
{
  constexpr int64_t largest = SigmasPerBlock * static_cast<int64_t>(MaximumSigma) + 1;
  if (blockSize < 1 || blockSize > largest || blockSize % 2 == 0)
  {
    throw Error(ErrorKind::InvalidInput,
                "the block size must be odd and from 1 to " + std::to_string(largest) + ", not " +
                  std::to_string(blockSize));
  }
  return static_cast<double>(blockSize - 1) / SigmasPerBlock;
}
} // namespace

int64_t
LocalThresholdReach(int64_t blockSize)
{
  return blockSize == 1 ? 0 : GaussianRadius(SigmaOf(blockSize), 1);
}

void
MarkAboveLocalMean(Context &                     context,
                   ConstPixels                   input,
                   uint8_t *                     output,
                   const Shape &                 shape,
                   const LocalThresholdOptions & options)
{
  if (!std::isfinite(options.offset))
  {
    throw Error(ErrorKind::InvalidInput, "the offset of a local threshold must be finite");
  }
  GaussianOptions gaussian;
  gaussian.margins = options.margins;
  gaussian.border = Border::Reflect;
  std::transform(options.blockSize.begin(), options.blockSize.end(), gaussian.sigma.begin(), SigmaOf);

  const bool         isDouble = input.Type() == ElementType::Of<double>();
  const ElementType  real = isDouble ? input.Type() : ElementType::Of<float>();
  const int64_t      count = shape.Slice() * std::max<int64_t>(shape.nz - options.margins[0] - options.margins[1], 0);
  const Buffer<char> means(context, count * real.bytes);
  GaussianSmooth(context, input, { means.Data(), real }, shape, gaussian);

  // The errors of a mean's additions are independent, so they grow with the square root of their number. The factor of
  // 2 allows for the rounding of the weights.
  int64_t additions = 4;
  for (const int64_t size : options.blockSize)
  {
    additions += LocalThresholdReach(size);
  }
  const double epsilon = isDouble ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  const threshold::LocalComparison comparison{ input + options.margins[0] * shape.Slice(),
                                               { means.Data(), real },
                                               count,
                                               options.offset,
                                               2 * epsilon * std::sqrt(static_cast<double>(additions)) };
  Dispatch(context, [&](auto executor) { threshold::Mark(executor, comparison, output); });
}
} // namespace cudaseg
