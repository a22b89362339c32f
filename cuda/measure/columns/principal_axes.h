// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/image_source.h"
#include "measure/sums/records.h"

namespace cudaseg::measure
{
/** An axis of the ellipsoid, or in 2D the ellipse, that has the second moments of a label's pixel centres. */
struct PrincipalAxis
{
  double  length;    ///< From end to end.
  Vector3 direction; ///< A unit vector, whose largest component is positive.
};

/** In physical space, with the longest first. In 2D only the first two have a meaning. */
std::array<PrincipalAxis, 3>
PrincipalAxesOf(const PositionSums & position, const ShapeSums & shape, const Placement & placement);
} // namespace cudaseg::measure
