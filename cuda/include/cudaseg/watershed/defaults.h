// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

#include <algorithm>
#include <array>

/** The watershed's defaults that depend on the spacing of the image. */
namespace cudaseg
{
/** The smallest spacing along an axis that is longer than 1. It is the default sigma of the gradient. */
inline double
FinestSpacing(const Shape & shape, const std::array<double, 3> & spacing)
{
  const std::array<int64_t, 3> sizes{ shape.nx, shape.ny, shape.nz };
  double                       finest = 0;
  for (size_t axis = 0; axis < 3; ++axis)
  {
    finest = sizes[axis] > 1 && (finest == 0 || spacing[axis] < finest) ? spacing[axis] : finest;
  }
  return finest > 0 ? finest : spacing[0];
}

/** The level for splitting objects. The steps of a digital outline leave dents in its distance map that are up to a
 * voxel deep, or half a thick slice. */
inline double
SplittingLevel(const Shape & shape, const std::array<double, 3> & spacing)
{
  const auto half = [](int64_t size, double step) { return size > 1 ? step / 2 : 0; };
  return std::max({ FinestSpacing(shape, spacing),
                    half(shape.nx, spacing[0]),
                    half(shape.ny, spacing[1]),
                    half(shape.nz, spacing[2]) });
}
} // namespace cudaseg
