// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace cudaseg::ray_tracing
{
/** The convex hull of a region's pixels, with the point in space that each of its corners shows. A camera takes
 * straight lines on a plane to straight lines, so for a flat region these are also the corners of its hull in space. */
class Outline
{
public:
  struct Corner
  {
    int32_t               column;
    int32_t               row;
    std::array<double, 3> point;
  };

  /** Adds a run of pixels by its two ends. Runs must come in raster order. */
  void
  AddRun(const Corner & first, const Corner & last);

  /** The sides of the smallest rectangle that holds the corners, as seen along a normal of length 1. The longer one
   * comes first. */
  std::array<double, 2>
  SidesAcross(const std::array<double, 3> & normal) const;

private:
  /** The two sides of the hull, each from the top down. */
  std::vector<Corner> m_Left;
  std::vector<Corner> m_Right;
};
} // namespace cudaseg::ray_tracing
