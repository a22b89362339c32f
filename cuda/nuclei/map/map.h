// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/ellipse.h"

/** The map is the image of one tile that outlines follow, and that the paper's energy rates. Its values are called
 * strengths. */
namespace cudaseg::nuclei
{
/** A strength is about 0 on the background and 1 in a nucleus. These two constants scale it to a byte. */
inline constexpr float BytesPerStrength = 80;
inline constexpr float ByteOfZero = 60;

/** The largest semi-axis, in pixels of the working grid, and how far the map goes on beyond a tile. */
inline constexpr int LargestRadius = 20;
inline constexpr int MapMargin = LargestRadius + 8;

/** Where the planes begin in the map, in steps. The map's whole numbers are the centres of pixels. */
inline constexpr int32_t MapCorner = MapMargin * Steps - Steps / 2;

/** Fluorescence is searched at this many scales, each with pixels twice as large as the one before. */
inline constexpr int Scales = 3;
inline constexpr int LargestOfAllScales = LargestRadius << (Scales - 1);

/** A tile's strengths. Each word has the bytes of four neighbouring pixels, so interpolation takes one load. */
struct Map
{
  const uint32_t * words;
  int32_t          stride;
  int32_t          low;    ///< Where the image begins along both axes, in steps (see ellipse.h).
  int32_t          right;  ///< Where it ends along x.
  int32_t          bottom; ///< Where it ends along y.

  CUDASEG_HD bool
  Shows(int32_t x, int32_t y) const
  {
    return Min(Min(x, y) - low, Min(right - x, bottom - y)) > 0;
  }

  /** Interpolates the map at an offset from an ellipse's centre. */
  CUDASEG_HD float
  At(const Ellipse & e, float dx, float dy) const
  {
    const int32_t  x = e.x + static_cast<int32_t>(dx);
    const int32_t  y = e.y + static_cast<int32_t>(dy);
    const uint32_t word = words[(y >> StepBits) * stride + (x >> StepBits)];
    const auto     corner = [word](int i) { return static_cast<float>(static_cast<int32_t>(word >> (8 * i) & 255)); };
    const float    across = static_cast<float>(x & (Steps - 1)) * (1.0F / Steps);
    const float    down = static_cast<float>(y & (Steps - 1)) * (1.0F / Steps);
    const float    upper = corner(0) + across * (corner(1) - corner(0));
    const float    lower = corner(2) + across * (corner(3) - corner(2));
    return (upper + down * (lower - upper) - ByteOfZero) * (1 / BytesPerStrength);
  }
};
} // namespace cudaseg::nuclei
