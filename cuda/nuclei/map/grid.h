// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/options.h"
#include "nuclei/process/ellipse.h"
#include "cudaseg/runtime/shape.h"

/** The search runs on a working grid, to which the image is resampled so that nuclei have a standard size. */
namespace cudaseg::nuclei
{
/** A stretch of the image, in 256ths of a pixel. */
struct Span
{
  int64_t begin;
  int64_t end;

  CUDASEG_HD int64_t
  First() const
  {
    return begin >> 8;
  }
  CUDASEG_HD int64_t
  Last() const
  {
    return (end - 1) >> 8;
  }

  /** The 256ths that the span covers of a pixel, which must lie from First to Last. */
  CUDASEG_HD float
  Share(int64_t pixel) const
  {
    return static_cast<float>(static_cast<int32_t>(Min(end, (pixel + 1) * 256) - Max(begin, pixel * 256)));
  }
};

/** One axis of the working grid, whose pixels are about a sixth of a usual nucleus's radius whatever the image's are.
 */
struct Axis
{
  static constexpr int64_t One = 1 << 24;

  int64_t size = 0;   ///< The image's size along this axis.
  int64_t step = One; ///< A working pixel, in the image's pixels times One.

  static Axis
  For(int64_t size, double ratio)
  {
    return { size, std::llround(ratio * One) };
  }

  double
  Ratio() const
  {
    return static_cast<double>(step) / One;
  }

  int64_t
  Count() const
  {
    return DivideUp(size * One, step);
  }

  /** Where one of the image's pixels begins on the working grid, in steps. */
  int64_t
  StepsAt(int64_t pixel) const
  {
    return pixel * One * Steps / step;
  }

  /** The span that a working pixel averages. It is at least a pixel wide, so enlarging interpolates linearly. */
  CUDASEG_HD Span
  Footprint(int64_t index) const
  {
    const int64_t widening = Max<int64_t>(One - step, 0) / 2;
    return { Max<int64_t>(index * step - widening, 0) >> 16, Min(((index + 1) * step + widening) >> 16, size * 256) };
  }
};

/** Turns the image's values into working values, which are floats. It changes only those of fluorescence, and only if
 * floats would round away their contrast, overflow or underflow. 8 and 16 bits never need it. */
struct ValueAxis
{
  double offset = 0;   ///< Is subtracted first.
  double scale = 1;    ///< A power of two, so that it rounds nothing.
  float  rounding = 0; ///< The step between the image's real numbers near the offset, as a working value.

  template <typename T>
  CUDASEG_HD float
  ToWorking(T value) const
  {
    if constexpr (sizeof(T) <= 2)
    {
      return static_cast<float>(value);
    }
    else
    {
      return static_cast<float>((static_cast<double>(value) - offset) * scale);
    }
  }

  double
  ToImage(float working) const
  {
    return working / scale + offset;
  }
};

struct Grid
{
  Axis      x;
  Axis      y;
  ValueAxis values = {};

  Box
  Whole() const
  {
    return { 0, 0, x.Count(), y.Count() };
  }

  /** The image's pixels that a box of working pixels is made from. */
  Box
  SourceOf(const Box & box) const
  {
    const int64_t left = x.Footprint(box.x).First();
    const int64_t top = y.Footprint(box.y).First();
    return {
      left, top, x.Footprint(box.Right() - 1).Last() + 1 - left, y.Footprint(box.Bottom() - 1).Last() + 1 - top
    };
  }
};

/** Images are cut into tiles of this many working pixels squared, each of which is searched with a halo around it. */
inline constexpr int64_t TileSize = 1024;

/** The halo of fluorescence has room for the nuclei of its coarsest scale. */
constexpr int64_t
HaloFor(Stain stain)
{
  return stain == Stain::Fluorescence ? 96 : 48;
}
} // namespace cudaseg::nuclei
