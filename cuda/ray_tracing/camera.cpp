// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/ray_tracing/frame.h"
#include "runtime/message.h"

#include <algorithm>
#include <cmath>

namespace cudaseg
{
Camera
Camera::FromMatrix(const std::array<double, 9> & rows, double unitsPerMetre)
{
  const auto [fx, skew, cx, belowFx, fy, cy, lastX, lastY, last] = rows;
  const char * const form = "its rows must be (fx, 0, cx), (0, fy, cy) and (0, 0, 1)";
  Require(std::all_of(rows.begin(), rows.end(), [](double value) { return std::isfinite(value); }),
          "the camera matrix has a number that is not finite; ",
          form);
  Require(cx != 0 || cy != 0 || (lastX == 0 && lastY == 0),
          "the camera matrix is transposed, as MATLAB's IntrinsicMatrix and Open3D's JSON files are; ",
          form);
  Require(belowFx == 0 && lastX == 0 && lastY == 0,
          "the matrix is not that of a camera's intrinsics, and may be a pose or a projection; ",
          form);
  Require(last == 1, "the camera matrix ends in ", last, "; ", form);
  Require(skew == 0,
          "the camera matrix has a skew of ",
          skew,
          ", which is not supported; set it to 0 if it is small, or else give points in place of depth");
  return { fx, fy, cx, cy, unitsPerMetre };
}
} // namespace cudaseg
