// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/vector_algebra.h"

#include <cmath>

// Geometry in physical space.
namespace cudaseg::measure
{
inline constexpr double Pi = 3.14159265358979323846;

/** a + factor * b */
inline Vector3
Moved(const Vector3 & a, const Vector3 & b, double factor)
{
  return { a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2] };
}

inline Vector3
Normalised(const Vector3 & a)
{
  return Scaled(a, 1 / Length(a));
}

/** The displacement of one step along an axis of the image. */
inline Vector3
StepAlong(const Placement & placement, int axis)
{
  return Scaled(placement.axes[axis], placement.spacing[axis]);
}

/** The area of a voxel's face between two neighbours along an axis. In 2D it is the length of a pixel's edge. */
inline double
FaceArea(const Placement & placement, int axis)
{
  if (placement.dimension == 2)
  {
    return axis < 2 ? Length(StepAlong(placement, 1 - axis)) : 0;
  }
  return Length(Cross(StepAlong(placement, (axis + 1) % 3), StepAlong(placement, (axis + 2) % 3)));
}
} // namespace cudaseg::measure
