// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/pointwise/rescale.h"

#include "filters/pointwise/problem.h"

namespace cudaseg
{
namespace
{
/** ITK takes real numbers for equal if their difference is almost 0 or at most four steps of their type. */
template <typename T>
bool
AreAlmostEqual(T low, T high)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    T stepped = low;
    for (int step = 0; step < 4; ++step)
    {
      stepped = std::nextafter(stepped, high);
    }
    return stepped == high || pointwise::IsAlmostZero(high - low);
  }
  else
  {
    return low == high;
  }
}
} // namespace

LinearMap
FitRescale(ElementType inputType, const ValueRange & input, const ValueRange & output)
{
  if (!(output.minimum <= output.maximum))
  {
    throw Error(ErrorKind::InvalidInput, "the output's minimum must be a number that is not above its maximum");
  }
  double scale = 0;
  pointwise::WithType(PixelTypes{}, inputType, [&](auto value) {
    const pointwise::CastRule<decltype(value)> typed;
    if (!AreAlmostEqual(typed(input.minimum), typed(input.maximum)))
    {
      scale = (output.maximum - output.minimum) / (input.maximum - input.minimum);
    }
    else if (!pointwise::IsAlmostZero(typed(input.maximum)))
    {
      scale = (output.maximum - output.minimum) / input.maximum;
    }
  });
  return { scale, output.minimum - input.minimum * scale, output.minimum, output.maximum };
}
} // namespace cudaseg
