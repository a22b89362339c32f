// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/image_source.h"

#include <cmath>

namespace cudaseg
{
inline double
Dot(const Vector3 & a, const Vector3 & b)
{
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline Vector3
Cross(const Vector3 & a, const Vector3 & b)
{
  return { a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0] };
}

inline Vector3
Scaled(const Vector3 & a, double factor)
{
  return { a[0] * factor, a[1] * factor, a[2] * factor };
}

inline double
Length(const Vector3 & a)
{
  return std::sqrt(Dot(a, a));
}
} // namespace cudaseg
