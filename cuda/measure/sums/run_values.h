// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/records.h"
#include "measure/sums/spans.h"

#include <limits>

// The sums of one band over one run.
namespace cudaseg::measure
{
/** The values have WholeOffset added. */
struct WholeRun
{
  uint32_t count;
  uint32_t sum;
  uint64_t squares;
  uint32_t least;
  uint32_t greatest;
};

/** Sums those of `length` pixels from `first` on for which `isTaken(pixel)` holds. */
template <typename T, typename TIsTaken>
CUDASEG_HD WholeRun
SumWhole(const T * first, int64_t stride, int length, const TIsTaken & isTaken)
{
  using Squares = std::conditional_t<sizeof(T) == 1, uint32_t, uint64_t>;
  uint32_t count = 0;
  uint32_t sum = 0;
  Squares  squares = 0;
  uint32_t least = ~0U;
  uint32_t greatest = 0;
  for (int pixel = 0; pixel < length; ++pixel)
  {
    const uint32_t taken = isTaken(pixel) ? ~0U : 0;
    const uint32_t value = (first[pixel * stride] + WholeOffset(ElementType::Of<T>())) & taken;
    count += taken & 1;
    sum += value;
    squares += static_cast<Squares>(value * value);
    least = portable::Min(least, value | ~taken);
    greatest = portable::Max(greatest, value);
  }
  return { count, sum, squares, least, greatest };
}

CUDASEG_HD inline WholeRun
ReadWholeRun(const Band & band, const Span & span, int first, int length)
{
  return band.VisitWhole([&](const auto * values) {
#ifndef __CUDA_ARCH__
    // A few vectors over the whole span cost a CPU less than a loop whose end it cannot predict.
    if (span.length == SpanPixels && band.stride == 1 && band.present == nullptr)
    {
      return SumWhole(values + span.index, 1, SpanPixels, [&](int pixel) {
        return static_cast<unsigned>(pixel - first) < static_cast<unsigned>(length);
      });
    }
#endif
    const int64_t start = span.index + first;
    return SumWhole(values + start * band.stride, band.stride, length, [&](int pixel) {
      return band.present == nullptr || band.present[start + pixel] != 0;
    });
  });
}

/** Real numbers are summed from left to right, and runs are the same however the image is divided, so these sums are
 * too. They are of the differences from a base near the first value. Sums of plain squares would lose the deviation of
 * values that are large and nearly equal. */
struct RealRun
{
  int    count;
  double base; ///< It has only 23 bits, so the count times its square is exact.
  double differences;
  double squaredDifferences;
  double least;
  double greatest;

  /** The first term of each of these is exact. */
  CUDASEG_HD Terms<2>
             Sum() const
  {
    return { { count * base, differences } };
  }

  CUDASEG_HD Terms<2>
             Squares() const
  {
    return { { count * base * base, 2 * base * differences + squaredDifferences } };
  }
};

CUDASEG_HD inline RealRun
ReadRealRun(const Band & band, int64_t first, int length)
{
  return band.VisitReal([&](const auto * values) {
    constexpr uint64_t BaseBits = ~uint64_t{} << 30;
    const auto         valueAt = [&](int64_t i) { return static_cast<double>(values[i * band.stride]); };
    const auto         isPresent = [&](int64_t i) {
      return (band.present == nullptr || band.present[i] != 0) && !std::isnan(valueAt(i));
    };
    const int64_t end = first + length;
    int64_t       i = first;
    while (i < end && !isPresent(i))
    {
      ++i;
    }
    // A compiler keeps these in registers, but would keep the fields of the result in memory.
    const double base = i < end ? portable::BitCast<double>(portable::BitCast<uint64_t>(valueAt(i)) & BaseBits) : 0;
    int          count = 0;
    double       differences = 0;
    double       squaredDifferences = 0;
    double       least = std::numeric_limits<double>::infinity();
    double       greatest = -least;
    for (; i < end; ++i)
    {
      if (isPresent(i))
      {
        const double value = valueAt(i);
        ++count;
        differences += value - base;
        squaredDifferences += (value - base) * (value - base);
        least = portable::Min(least, value);
        greatest = portable::Max(greatest, value);
      }
    }
    return RealRun{ count, base, differences, squaredDifferences, least, greatest };
  });
}
} // namespace cudaseg::measure
