// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/table/outline.h"

#include "cudaseg/segmenter/vector_algebra.h"

#include <algorithm>
#include <cmath>

namespace cudaseg::ray_tracing
{
namespace
{
Vector3
Between(const Vector3 & from, const Vector3 & to)
{
  return { to[0] - from[0], to[1] - from[1], to[2] - from[2] };
}

/** Appends a corner to one side of a hull, and drops those that it leaves inside. `outwards` is -1 on the left. */
void
Extend(std::vector<Outline::Corner> & side, const Outline::Corner & next, int outwards)
{
  while (side.size() >= 2)
  {
    const Outline::Corner & last = side.back();
    const Outline::Corner & before = side[side.size() - 2];
    const int64_t           bulge = int64_t{ last.column - before.column } * (next.row - before.row) -
                                    int64_t{ next.column - before.column } * (last.row - before.row);
    if (bulge * outwards > 0)
    {
      break;
    }
    side.pop_back();
  }
  side.push_back(next);
}
} // namespace

void
Outline::AddRun(const Corner & first, const Corner & last)
{
  if (m_Left.empty() || m_Left.back().row != first.row)
  {
    Extend(m_Left, first, -1);
  }
  else
  {
    m_Right.pop_back(); // This run ends farther right, so what the one before has dropped lies inside too.
  }
  Extend(m_Right, last, 1);
}

std::array<double, 2>
Outline::SidesAcross(const Vector3 & normal) const
{
  std::vector<Corner> corners(m_Left);
  corners.insert(corners.end(), m_Right.rbegin(), m_Right.rend());
  // One side of the smallest rectangle lies along an edge of the hull.
  std::array<double, 2> best{};
  double                leastArea = HUGE_VAL;
  for (size_t edge = 0; edge < corners.size(); ++edge)
  {
    const Vector3 & start = corners[edge].point;
    const Vector3   across = Cross(normal, Between(start, corners[(edge + 1) % corners.size()].point));
    const double    length = Length(across);
    if (!(length > 0))
    {
      continue;
    }
    const auto extent = [&](const Vector3 & direction) {
      double least = 0;
      double most = 0;
      for (const Corner & corner : corners)
      {
        const double position = Dot(Between(start, corner.point), direction);
        least = std::min(least, position);
        most = std::max(most, position);
      }
      return (most - least) / length;
    };
    const double width = extent(across);
    const double height = extent(Cross(normal, across));
    if (width * height < leastArea)
    {
      leastArea = width * height;
      best = { std::max(width, height), std::min(width, height) };
    }
  }
  return best;
}
} // namespace cudaseg::ray_tracing
