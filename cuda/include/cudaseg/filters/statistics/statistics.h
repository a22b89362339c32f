// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/statistics/order_free_sum.h"
#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"

#include <limits>

/** Measures of `count` pixels. These functions wait for the device. They report progress within the caller's phase, so
 * that they can be a step of another filter. */
namespace cudaseg
{
/** The least and the greatest value. They are doubles, which hold a value of any pixel type exactly. */
struct ValueRange
{
  double minimum = std::numeric_limits<double>::infinity();
  double maximum = -std::numeric_limits<double>::infinity();

  CUDASEG_HD ValueRange &
  operator+=(const ValueRange & other)
  {
    minimum = other.minimum < minimum ? other.minimum : minimum;
    maximum = other.maximum > maximum ? other.maximum : maximum;
    return *this;
  }
};

/** NaN is ignored, and a zero is given as +0. As in ITK, the minimum starts at the type's highest finite value and the
 * maximum at its lowest, so the minimum is above the maximum if no pixel is a number. */
ValueRange
FindRange(Context & context, ConstPixels input, int64_t count);

/** The statistics of an image's parts add up to those of the whole image. */
struct Statistics
{
  ValueRange   range;
  OrderFreeSum sum;
  OrderFreeSum sumOfSquares;
  int64_t      count = 0;

  CUDASEG_HD Statistics &
  operator+=(const Statistics & other)
  {
    range += other.range;
    sum += other.sum;
    sumOfSquares += other.sumOfSquares;
    count += other.count;
    return *this;
  }

  double
  Mean() const;

  /** The unbiased estimate, from the two sums. It is never negative, and NaN for fewer than two pixels. */
  double
  Variance() const;
};

/** The range is as FindRange's. Sums of integers are exact. Real pixels are added as doubles in short strands that
 * depend only on their indices, so a sum is within 2^-47 of the sum of its terms' magnitudes. */
Statistics
Measure(Context & context, ConstPixels input, int64_t count);
} // namespace cudaseg
