// SPDX-License-Identifier: Apache-2.0

#include "measure/columns/surface.h"

#include "measure/columns/vectors.h"
#include "measure/sums/spans.h"

#include <algorithm>

namespace cudaseg::measure
{
namespace
{
using Directions = std::vector<Vector3>;

/** Cuts from a polygon on the unit sphere the part that lies behind a plane through the centre. */
Directions
Clipped(const Directions & polygon, const Vector3 & normal)
{
  Directions kept;
  kept.reserve(polygon.size() + 1);
  for (size_t i = 0; i < polygon.size(); ++i)
  {
    const Vector3 & from = polygon[i];
    const Vector3 & to = polygon[(i + 1) % polygon.size()];
    const double    heightFrom = Dot(from, normal);
    const double    heightTo = Dot(to, normal);
    if (heightFrom >= 0)
    {
      kept.push_back(from);
    }
    if ((heightFrom >= 0) != (heightTo >= 0))
    {
      kept.push_back(Normalised(Moved(Scaled(from, std::abs(heightTo)), to, std::abs(heightFrom))));
    }
  }
  return kept;
}

/** The share of all lines in space that are nearer to `own` than to any of the others. */
double
ShareOfSphere(const Vector3 & own, const Directions & others)
{
  // The polygon starts as a square that covers nearly the whole hemisphere.
  constexpr double Lift = 1e-3;
  const Vector3    u = Normalised(Cross(own, std::abs(own[0]) < 0.5 ? Vector3{ 1, 0, 0 } : Vector3{ 0, 1, 0 }));
  const Vector3    v = Cross(own, u);
  Directions       cell;
  for (const Vector3 & corner : { u, v, Scaled(u, -1), Scaled(v, -1) })
  {
    cell.push_back(Normalised(Moved(corner, own, Lift)));
  }
  for (const Vector3 & other : others)
  {
    cell = Clipped(Clipped(cell, Moved(own, other, -1)), Moved(own, other, 1));
  }
  double area = 0;
  for (size_t i = 0; i < cell.size(); ++i) // The solid angle of each triangle between `own` and an edge.
  {
    const Vector3 & a = cell[i];
    const Vector3 & b = cell[(i + 1) % cell.size()];
    area += 2 * std::atan2(Dot(own, Cross(a, b)), 1 + Dot(own, a) + Dot(own, b) + Dot(a, b));
  }
  return area / (2 * Pi);
}

/** The same for lines in the plane that has this normal. */
double
ShareOfCircle(const Vector3 & own, const Directions & others, const Vector3 & normal)
{
  double nearest = Pi;
  double farthest = 0;
  for (const Vector3 & other : others)
  {
    const double angle = std::fmod(std::atan2(Dot(normal, Cross(own, other)), Dot(own, other)) + Pi, Pi);
    nearest = std::min(nearest, angle);
    farthest = std::max(farthest, angle);
  }
  return (nearest + Pi - farthest) / (2 * Pi);
}
} // namespace

std::vector<double>
SurfaceOfChords(const Placement & placement)
{
  const bool       isVolume = placement.dimension == 3;
  const int        count = isVolume ? VolumeDirections : SliceDirections;
  const std::array axes{ StepAlong(placement, 0), StepAlong(placement, 1), StepAlong(placement, 2) };
  std::vector<int> used;
  Directions       steps;
  for (int direction = 0; direction < count; ++direction)
  {
    if (const auto [x, y, z] = StepOf(direction); isVolume || z == 0)
    {
      used.push_back(direction);
      steps.push_back(Moved(Moved(Scaled(axes[0], x), axes[1], y), axes[2], z));
    }
  }
  std::vector<double> surfaces(count);
  for (size_t i = 0; i < used.size(); ++i)
  {
    Directions others(steps.size());
    std::transform(steps.begin(), steps.end(), others.begin(), Normalised);
    const Vector3 own = others[i];
    others.erase(others.begin() + static_cast<ptrdiff_t>(i));
    // Each line stands for a tube around it. A convex body's surface is 4 times the mean area of its shadow, and in 2D
    // its perimeter is pi times the mean width.
    const double tube = placement.VoxelVolume() / Length(steps[i]);
    surfaces[used[i]] = tube * (isVolume ? 4 * ShareOfSphere(own, others)
                                         : Pi * ShareOfCircle(own, others, Normalised(Cross(axes[0], axes[1]))));
  }
  return surfaces;
}

double
EquivalentDiameter(double size, unsigned dimension)
{
  return dimension == 3 ? std::cbrt(6 * size / Pi) : std::sqrt(4 * size / Pi);
}

double
EquivalentSurface(double size, unsigned dimension)
{
  const double diameter = EquivalentDiameter(size, dimension);
  return Pi * diameter * (dimension == 3 ? diameter : 1);
}
} // namespace cudaseg::measure
