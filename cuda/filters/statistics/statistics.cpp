// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/statistics/statistics.h"

#include "filters/statistics/strands.h"

namespace cudaseg
{
namespace
{
ValueRange
EmptyRange(ConstPixels input)
{
  ValueRange range;
  input.Visit(PixelTypes{},
              [&](const auto * typed) { range = statistics::Extremes<Pointee<decltype(typed)>>{}.Range(); });
  return range;
}

template <typename TResult>
TResult
Gathered(Context & context, ConstPixels input, int64_t count, TResult result)
{
  if (count > 0)
  {
    Dispatch(context, [&](auto executor) { statistics::Gather(executor, input, count, result); });
  }
  return result;
}
} // namespace

ValueRange
FindRange(Context & context, ConstPixels input, int64_t count)
{
  return Gathered(context, input, count, EmptyRange(input));
}

Statistics
Measure(Context & context, ConstPixels input, int64_t count)
{
  return Gathered(context, input, count, Statistics{ EmptyRange(input), {}, {}, count });
}

double
Statistics::Mean() const
{
  return sum.Value() / static_cast<double>(count);
}

double
Statistics::Variance() const
{
  if (count < 2)
  {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const double total = sum.Value();
  const auto   n = static_cast<double>(count);
  const double variance = (sumOfSquares.Value() - total * total / n) / (n - 1);
  return variance < 0 ? 0 : variance;
}
} // namespace cudaseg
