// SPDX-License-Identifier: Apache-2.0
#include "image/geometry.h"

#include "cudaseg/watershed/segmenter.h"

#include "common/text.h"

#include <cmath>

namespace cudaseg::app
{

double
Dot(const Vector3 & a, const Vector3 & b)
{
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

double
Length(const Vector3 & vector)
{
  return std::sqrt(Dot(vector, vector));
}

Vector3
Difference(const Vector3 & a, const Vector3 & b)
{
  return { a[0] - b[0], a[1] - b[1], a[2] - b[2] };
}

Vector3
Cross(const Vector3 & a, const Vector3 & b)
{
  return { a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0] };
}

Vector3
Scaled(const Vector3 & vector, double factor)
{
  return { vector[0] * factor, vector[1] * factor, vector[2] * factor };
}

double
Geometry::FinestSpacing() const
{
  return cudaseg::FinestSpacing(GetShape(), spacing);
}

void
Geometry::SetStep(unsigned axis, const Vector3 & step)
{
  spacing[axis] = Length(step);
  if (spacing[axis] > 0)
  {
    axes[axis] = { step[0] / spacing[axis], step[1] / spacing[axis], step[2] / spacing[axis] };
  }
}

bool
Geometry::HasDefaultOrigin() const
{
  return origin == Geometry{}.origin;
}

bool
Geometry::HasDefaultAxes() const
{
  return axes == Geometry{}.axes;
}

std::string
Geometry::SizeText() const
{
  return JoinNumbers(size, dimension, " x ");
}

Geometry
Geometry::InMillimetres() const
{
  Geometry converted = *this;
  converted.unit.reset();
  for (unsigned axis = 0; unit && axis < dimension; ++axis)
  {
    converted.spacing[axis] *= unit->millimetres;
    converted.origin[axis] *= unit->millimetres;
  }
  return converted;
}

std::string
DescribeGridDifference(const Geometry & actual, const Geometry & expected)
{
  if (actual.size != expected.size)
  {
    return "its size is " + actual.SizeText() + ", not " + expected.SizeText();
  }
  if (!actual.isPlaced || !expected.isPlaced)
  {
    return {};
  }
  // A file that names no unit may be in millimetres, or in the unit of the other.
  if (actual.unit || expected.unit)
  {
    std::string difference = DescribeGridDifference(actual.InMillimetres(), expected.InMillimetres());
    if (difference.empty() || (actual.unit && expected.unit))
    {
      return difference;
    }
  }
  double worst = 0;
  for (unsigned corner = 0; corner < 8; ++corner)
  {
    Vector3 index{};
    for (unsigned axis = 0; axis < 3; ++axis)
    {
      index[axis] = (corner >> axis & 1U) != 0 ? static_cast<double>(actual.size[axis] - 1) : 0;
    }
    Vector3 offset = Difference(actual.Position(index), expected.Position(index));
    if (actual.dimension == 2 || expected.dimension == 2)
    {
      offset[2] = 0;
    }
    worst = std::max(worst, Length(offset) / expected.FinestSpacing());
  }
  constexpr double Tolerance = 0.05;
  return worst <= Tolerance ? std::string{}
                            : "its origin, spacing or direction displaces it by " + FormatRounded(worst) + " voxels";
}

} // namespace cudaseg::app
