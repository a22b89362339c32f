// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/geometry.h"

#include <algorithm>

/** A box is summed along z, then y, then x. Nothing is subtracted, so a huge value, an infinity or a NaN affects only
 * the boxes that hold it, and a sum does not depend on where the work started. */
namespace cudaseg::neighbourhood
{
/** Sums along y or z, at two additions each for any width, as van Herk takes maxima (Pattern Recognition Letters 13,
 * 1992). The axis is cut into blocks of the box's width, so a box is the tail of one block and the head of the next. */
struct BlockAxis
{
  int64_t width;
  int64_t size;  ///< Of the input.
  int64_t count; ///< Of outputs.
  int64_t first; ///< Where in the input the box of output 0 starts.
  int64_t lead;  ///< How far block 0 starts before output 0.

  CUDASEG_HD int64_t
  Blocks() const
  {
    return DivideUp(lead + count, width);
  }

  /** The first output of a block. */
  CUDASEG_HD int64_t
  Begin(int64_t block) const
  {
    return ClampIndex(block * width - lead, count + 1);
  }

  /** `line` holds a running sum: Clear() zeroes it and Add(i) adds input i. StoreAt(o) and AddTo(o) pass it on to
   * output o. */
  template <typename TLine>
  CUDASEG_HD void
  SumBlock(int64_t block, TLine & line) const
  {
    const int64_t start = block * width - lead;
    const int64_t begin = Begin(block);
    const int64_t end = Begin(block + 1);
    line.Clear();
    for (int64_t o = start + width - 1; o >= begin; --o)
    {
      line.Add(ClampIndex(first + o, size));
      if (o < end)
      {
        line.StoreAt(o);
      }
    }
    line.Clear();
    for (int64_t o = start + 1; o < end; ++o)
    {
      line.Add(ClampIndex(first + o + width - 1, size));
      if (o >= begin)
      {
        line.AddTo(o);
      }
    }
  }
};

/** Sums along x, where neighbouring lanes must do the same work. Level 0 is the row with its margins, and level n + 1
 * holds sums of four spans of level n, as (a + b) + (c + d). A box is then a few spans from each level. */
struct SpanPlan
{
  static constexpr int64_t Radix = 4;

  static int
  LevelsFor(int64_t width)
  {
    int levels = 1;
    for (; width > 2 * Radix; width /= Radix)
    {
      ++levels;
    }
    return levels;
  }

  static constexpr int64_t
  Span(int level)
  {
    return int64_t{ 1 } << (2 * level);
  }

  /** Where a box's terms lie from its first voxel on level 0, in the order in which they are added to zero. Levels lie
   * `stride` apart. */
  static std::vector<int64_t>
  Terms(int64_t width, int64_t stride)
  {
    std::vector<int64_t> terms;
    int64_t              covered = 0;
    for (int level = LevelsFor(width) - 1; level >= 0; --level)
    {
      for (; covered + Span(level) <= width; covered += Span(level))
      {
        terms.push_back(level * stride + covered);
      }
    }
    return terms;
  }
};

struct MeanProblem
{
  ConstPixels input;
  Pixels      output;
  Window      window;
  Shape       extent;
  Voxel       origin;

  BlockAxis
  AxisY() const
  {
    return Axis(extent.ny, window.whole.ny, window.size.ny, window.corner.y, origin.y);
  }
  BlockAxis
  AxisZ() const
  {
    return Axis(extent.nz, window.whole.nz, window.size.nz, window.corner.z, origin.z);
  }

  /** Whether sums fit in int32. If not they are doubles. Where both types would serve, they give the same result. */
  bool
  SumsFitInt32() const
  {
    return input.Type().bytes <= 2 && VolumeOf(extent) * (1 << (8 * input.Type().bytes)) <= 0x1p31;
  }

private:
  static BlockAxis
  Axis(int64_t width, int64_t size, int64_t count, int64_t corner, int64_t origin)
  {
    return { width, size, count, corner - width / 2, SourceIndex(origin + corner, width, Border::Periodic) };
  }
};

void
Run(Cpu cpu, const MeanProblem & problem);
void
Run(Gpu gpu, const MeanProblem & problem);
} // namespace cudaseg::neighbourhood
