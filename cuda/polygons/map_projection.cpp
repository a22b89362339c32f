// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/polygons/map_projection.h"

#include "runtime/message.h"

#include <algorithm>
#include <cmath>

namespace cudaseg
{
namespace
{
constexpr double Turn = 360;

bool
IsFinite(const std::array<double, 2> & point)
{
  return std::isfinite(point[0]) && std::isfinite(point[1]);
}

double
LongitudeNear(double longitude, double other)
{
  return longitude + Turn * std::round((other - longitude) / Turn);
}

/** The part of a ring in which one coordinate, times `sign`, is at least `limit` times that. */
Ring
Clipped(const Ring & ring, int axis, double limit, double sign)
{
  Ring kept;
  for (size_t i = 0; i < ring.size(); ++i)
  {
    const auto & from = ring[i];
    const auto & to = ring[(i + 1) % ring.size()];
    const bool   isInside = !(sign * from[axis] < sign * limit);
    if (isInside)
    {
      kept.push_back(from);
    }
    if (isInside == (sign * to[axis] < sign * limit))
    {
      const auto & [low, high] = std::minmax(from, to); // Neighbours get the same point.
      const double share = (limit - low[axis]) / (high[axis] - low[axis]);
      kept.push_back({ low[0] + share * (high[0] - low[0]), low[1] + share * (high[1] - low[1]) });
    }
  }
  return kept;
}
} // namespace

MapProjection::MapProjection(const MapTransform & transform, const Shape & image, Systems systems)
  : m_Transform(transform)
  , m_Systems(std::move(systems))
  , m_Middle(Apply(transform, { static_cast<double>(image.nx) / 2, static_cast<double>(image.ny) / 2 })[0])
{
  constexpr int Steps = 16;
  Ring          grid;
  for (int row = 0; row <= Steps; ++row)
  {
    for (int column = 0; column <= Steps; ++column)
    {
      grid.push_back(Apply(
        transform, { static_cast<double>(image.nx * column) / Steps, static_cast<double>(image.ny * row) / Steps }));
    }
  }
  grid = m_Systems.fromImage ? m_Systems.fromImage(grid) : grid;
  grid.erase(std::remove_if(grid.begin(), grid.end(), std::not_fn(IsFinite)), grid.end());
  if (grid.empty())
  {
    return;
  }
  const double          middle = grid[grid.size() / 2][0];
  std::array<double, 4> box{ HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL };
  for (const auto & [own, y] : grid)
  {
    const double x = m_Systems.isSourceInDegrees ? LongitudeNear(own, middle) : own;
    box = { std::min(box[0], x), std::min(box[1], y), std::max(box[2], x), std::max(box[3], y) };
  }
  // The margin is as wide as the image, so that features nearby are left as they are.
  const double margin = std::max(box[2] - box[0], box[3] - box[1]);
  box = { box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin };
  if (m_Systems.isSourceInDegrees)
  {
    box[0] = std::max(box[0], middle - Turn / 2);
    box[2] = std::min(box[2], middle + Turn / 2);
  }
  m_Surroundings = box;
}

Ring
MapProjection::ToPixels(Ring points) const
{
  const MapTransform & t = m_Transform;
  const double         determinant = t[1] * t[5] - t[2] * t[4];
  Ring                 pixels = m_Systems.toImage ? m_Systems.toImage(points) : points;
  for (size_t i = 0; i < pixels.size(); ++i)
  {
    auto [x, y] = pixels[i];
    if (m_Systems.isImageInDegrees)
    {
      // On an image of the whole Earth, a point on the seam must stay on its own side.
      const bool   hasSide = m_Systems.isSourceInDegrees && m_Surroundings;
      const double side = hasSide ? points[i][0] - ((*m_Surroundings)[0] + (*m_Surroundings)[2]) / 2 : 0;
      x = LongitudeNear(x, m_Middle + std::clamp(side, -1.0, 1.0));
    }
    x -= t[0];
    y -= t[3];
    pixels[i] = { (x * t[5] - y * t[2]) / determinant, (y * t[1] - x * t[4]) / determinant };
  }
  return pixels;
}

std::vector<Ring>
MapProjection::NearImage(const std::vector<Ring> & rings) const
{
  if (!m_Surroundings)
  {
    return rings;
  }
  const auto [left, bottom, right, top] = *m_Surroundings;
  const int         turns = m_Systems.isSourceInDegrees ? 1 : 0;
  std::vector<Ring> near;
  for (int turn = -turns; turn <= turns; ++turn)
  {
    for (Ring ring : rings)
    {
      const bool endsPart = ring.empty() && !near.empty() && !near.back().empty();
      std::for_each(ring.begin(), ring.end(), [&](auto & point) { point[0] += turn * Turn; });
      ring = Clipped(Clipped(Clipped(Clipped(ring, 0, left, 1), 0, right, -1), 1, bottom, 1), 1, top, -1);
      if (endsPart || !ring.empty())
      {
        near.push_back(std::move(ring));
      }
    }
  }
  return near;
}

void
MapProjection::ToPixels(std::vector<std::vector<Ring>> & features, const std::string & name) const
{
  Ring points;
  for (std::vector<Ring> & rings : features)
  {
    rings = NearImage(rings);
    for (const Ring & ring : rings)
    {
      points.insert(points.end(), ring.begin(), ring.end());
    }
  }
  points = points.empty() ? points : ToPixels(std::move(points));
  Require(std::all_of(points.begin(), points.end(), IsFinite),
          "a point of ",
          name,
          " has no place in the image's coordinate reference system; clip the polygons to the image");
  auto next = points.begin();
  for (std::vector<Ring> & rings : features)
  {
    for (Ring & ring : rings)
    {
      std::generate(ring.begin(), ring.end(), [&] { return *next++; });
    }
  }
}
} // namespace cudaseg
