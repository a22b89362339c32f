// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/pointwise/operand.h"
#include "cudaseg/runtime/context.h"

/** Operations on `count` pixels, each by itself. The output may be an input of its own type, and must not overlap one
 * in any other way. They allocate no device memory. Every NaN that they compute is the positive quiet one. */
namespace cudaseg
{
enum class Arithmetic
{
  Add,      ///< Integers wrap around, here and in the next three.
  Subtract, ///< a - b.
  Multiply,
  Divide,  ///< a / b, toward 0 for integers. The type's highest value if IsZeroDenominator(b).
  Maximum, ///< a if a > b, and otherwise b.
  Minimum  ///< a if a < b, and otherwise b.
};

/** Both operands and the output have one pixel type. */
void
Combine(Context &          context,
        Arithmetic         operation,
        const AnyOperand & a,
        const AnyOperand & b,
        Pixels             output,
        int64_t            count);

/** Whether the first value is 0, or a real number within a tenth of its type's epsilon of 0. It is in host memory. */
bool
IsZeroDenominator(ConstPixels value);

/** The input and the output have one pixel type. A signed integer type's lowest value stays as it is. */
void
Abs(Context & context, ConstPixels input, Pixels output, int64_t count);

/** static_cast between any two pixel types. Integers wrap around. A real number that an integer type cannot hold
 * becomes the nearest that it can, and NaN becomes 0. */
void
Cast(Context & context, ConstPixels input, Pixels output, int64_t count);

/** `value * scale + shift` in double precision, kept within `lowest` .. `highest`. */
struct LinearMap
{
  double scale = 1;
  double shift = 0;
  double lowest = 0;
  double highest = 0;
};

/** Maps between any two pixel types. The map's limits must be values of the output's type. For an integer output,
 * results are rounded toward 0 and NaN becomes `lowest`. rescale.h fits a map to an image. */
void
MapLinearly(Context & context, ConstPixels input, Pixels output, int64_t count, const LinearMap & map);

/** What BinaryThreshold writes for which values. */
struct Thresholds
{
  /** Throws if `lowerValue` is above `upperValue`. */
  template <typename TInput, typename TOutput>
  Thresholds(TInput lowerValue, TInput upperValue, TOutput insideValue, TOutput outsideValue)
    : inputType(ElementType::Of<TInput>())
    , outputType(ElementType::Of<TOutput>())
    , lower(lowerValue)
    , upper(upperValue)
    , inside(insideValue)
    , outside(outsideValue)
  {
    if (lowerValue > upperValue)
    {
      throw Error(ErrorKind::InvalidInput, "the lower threshold is above the upper threshold");
    }
  }

  ElementType inputType, outputType;
  Scalar      lower, upper, inside, outside;
};

/** Writes `inside` where lower <= input <= upper, and `outside` elsewhere. Each side has any pixel or label type. */
void
BinaryThreshold(Context & context, ConstPixels input, Pixels output, int64_t count, const Thresholds & thresholds);

/** Which value of a mask hides a pixel, and what takes its place. */
struct MaskValues
{
  template <typename TMask, typename TOutput>
  MaskValues(TMask maskingValue, TOutput outsideValue)
    : maskType(ElementType::Of<TMask>())
    , outputType(ElementType::Of<TOutput>())
    , masking(maskingValue)
    , outside(outsideValue)
  {}

  ElementType maskType, outputType;
  Scalar      masking, outside;
};

/** Writes `outside` where the mask equals `masking`, and the input elsewhere. The input and the output have one pixel
 * or label type, and the mask has any. */
void
Mask(Context &          context,
     const AnyOperand & input,
     const AnyOperand & mask,
     Pixels             output,
     int64_t            count,
     const MaskValues & values);
} // namespace cudaseg
