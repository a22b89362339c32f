// SPDX-License-Identifier: Apache-2.0
#include "polygons/smoothing.h"

#include <algorithm>
#include <cstdlib>
#include <cstddef>
#include <functional>
#include <tuple>

namespace cudaseg::polygons
{
namespace
{
/** Positions are whole numbers of these parts of a pixel, so that every decision is exact. */
constexpr int64_t Parts = 256;
constexpr int64_t HalfGate = Parts / 2 - 2;

/** How far a point may lie from the middle of its gate. Lines need that freedom to follow a slope for long, and the
 * limit keeps a thin part of a label from becoming a sliver. */
constexpr int64_t MostShift = Parts / 4;

/** A corner between two sides of at least this many pixels is a real one, as of a roof, and is kept. */
constexpr int64_t ShortestSide = 3;

struct Point
{
  int64_t x;
  int64_t y;

  Point
  Moved(const Point & step, int64_t times) const
  {
    return { x + times * step.x, y + times * step.y };
  }
  Point
  operator-(const Point & other) const
  {
    return { x - other.x, y - other.y };
  }
  bool
  operator<(const Point & other) const
  {
    return std::tie(y, x) < std::tie(other.y, other.x);
  }
};

int64_t
Cross(const Point & a, const Point & b)
{
  return a.x * b.y - a.y * b.x;
}

Point
PointOf(const Corner & corner)
{
  return { Parts * corner.x, Parts * corner.y };
}

int64_t
PixelsBetween(const Corner & a, const Corner & b)
{
  return std::abs(int64_t{ a.x } - b.x) + std::abs(int64_t{ a.y } - b.y);
}

/** Where a stretch of outline may have a point: its two ends, and between them each gate. */
struct Stop
{
  Point at;
  Point toLeft{}; ///< One part along a gate towards its left end. It is 0 for a corner.
};

/** Appends the gates along a side. */
void
AddGates(const Corner & from, const Corner & to, std::vector<Stop> & stops)
{
  const int64_t length = PixelsBetween(from, to);
  const Point   start = PointOf(from);
  const Point   step{ (int64_t{ to.x } - from.x) / length, (int64_t{ to.y } - from.y) / length };
  for (int64_t along = Parts / 2; along < Parts * length; along += Parts)
  {
    stops.push_back({ start.Moved(step, along), { step.y, -step.x } });
  }
}

/** The directions from a point that pass through some gates. At first that is any direction. */
struct View
{
  Point left{};
  Point right{};

  bool
  Has(const Point & direction) const
  {
    return Cross(left, direction) >= 0 && Cross(direction, right) >= 0;
  }

  /** The shift along a gate that brings its middle into the view, if it is outside. */
  int64_t
  ShiftFor(const Point & middle, const Point & toLeft) const
  {
    const bool    isLeft = Cross(left, middle) < 0;
    const Point & side = isLeft ? left : right;
    const int64_t gain = std::abs(Cross(side, toLeft));
    return Has(middle) || gain == 0 ? 0 : (std::abs(Cross(side, middle)) + gain - 1) / gain * (isLeft ? -1 : 1);
  }
};

/** A point of the smooth outline, at one of the stops. */
struct Vertex
{
  size_t stop;
  Point  at;
};

/** Calls `visit` for each vertex, in order, that a straight line reaches through all the gates on its way. */
template <typename TVisit>
void
ForEachInSight(const std::vector<Stop> & stops, const Vertex & vertex, const TVisit & visit)
{
  const auto [from, eye] = vertex;
  View view;
  for (size_t i = from + 1; i < stops.size() && Cross(view.left, view.right) >= 0; ++i)
  {
    const Point & toLeft = stops[i].toLeft;
    const Point   middle = stops[i].at - eye;
    const View    gate{ middle.Moved(toLeft, HalfGate), middle.Moved(toLeft, -HalfGate) };
    if ((toLeft.x != 0 || toLeft.y != 0) && Cross(gate.left, gate.right) <= 0) // The line would pass it backwards.
    {
      break;
    }
    const int64_t shift = i + 1 < stops.size() ? view.ShiftFor(middle, toLeft) : 0;
    if (std::abs(shift) <= MostShift && view.Has(middle.Moved(toLeft, shift)))
    {
      visit(Vertex{ i, stops[i].at.Moved(toLeft, shift) });
    }
    view.left = Cross(view.left, gate.left) >= 0 ? gate.left : view.left;
    view.right = Cross(gate.right, view.right) >= 0 ? gate.right : view.right;
  }
}

/** The farthest vertex in sight often lies badly for the next line. So of the farthest few, this takes the one from
 * which the next line gets farthest. */
Vertex
NextVertex(const std::vector<Stop> & stops, const Vertex & from)
{
  std::array<Vertex, 12> farthest{};
  size_t                 count = 0;
  ForEachInSight(stops, from, [&](const Vertex & vertex) { farthest[count++ % farthest.size()] = vertex; });
  Vertex best = farthest[(count - 1) % farthest.size()];
  size_t bestReach = best.stop;
  for (size_t back = 1; back <= std::min(count, farthest.size()) && bestReach + 1 < stops.size(); ++back)
  {
    const Vertex & candidate = farthest[(count - back) % farthest.size()];
    size_t         reach = 0;
    ForEachInSight(stops, candidate, [&](const Vertex & vertex) { reach = vertex.stop; });
    best = reach > bestReach ? candidate : best;
    bestReach = std::max(reach, bestReach);
  }
  return best;
}

/** Appends the points of a stretch, without its last. It is always straightened from the same one of its ends. */
void
Straighten(std::vector<Stop> & stops, Ring & ring)
{
  const bool isReversed = std::tie(stops.back().at, stops[stops.size() - 2].at) < std::tie(stops[0].at, stops[1].at);
  if (isReversed)
  {
    std::reverse(stops.begin(), stops.end());
    std::for_each(stops.begin(), stops.end(), [](Stop & stop) { stop.toLeft = Point{} - stop.toLeft; });
  }
  const auto first = static_cast<std::ptrdiff_t>(ring.size());
  const auto add = [&](const Point & point) {
    ring.push_back({ static_cast<double>(point.x) / Parts, static_cast<double>(point.y) / Parts });
  };
  for (Vertex vertex{ 0, stops[0].at }; vertex.stop + 1 < stops.size(); vertex = NextVertex(stops, vertex))
  {
    add(vertex.at);
  }
  add(stops.back().at);
  if (isReversed)
  {
    std::reverse(ring.begin() + first, ring.end());
  }
  ring.pop_back();
}
} // namespace

Ring
Smooth(CornerRing corners)
{
  const size_t count = corners.size();
  for (size_t i = 0; i < count; ++i) // From here on, the corners that are kept count as junctions.
  {
    const int64_t shorter = std::min(PixelsBetween(corners[i], corners[(i + 1) % count]),
                                     PixelsBetween(corners[i], corners[(i + count - 1) % count]));
    corners[i].isJunction = corners[i].isJunction || shorter >= ShortestSide;
  }
  const auto start = std::find_if(corners.begin(), corners.end(), std::mem_fn(&Corner::isJunction));
  const bool isLoop = start == corners.end();
  std::rotate(corners.begin(), start, corners.end());

  Ring              ring;
  std::vector<Stop> stops;
  for (size_t i = 0; i < count; ++i)
  {
    const Corner & next = corners[(i + 1) % count];
    if (corners[i].isJunction)
    {
      stops = { { PointOf(corners[i]) } };
    }
    AddGates(corners[i], next, stops);
    if (next.isJunction)
    {
      stops.push_back({ PointOf(next) });
      Straighten(stops, ring);
    }
  }
  if (isLoop) // It starts and ends at its first gate in raster order.
  {
    const auto isEarlier = [](const Stop & a, const Stop & b) { return a.at < b.at; };
    std::rotate(stops.begin(), std::min_element(stops.begin(), stops.end(), isEarlier), stops.end());
    stops.push_back(stops.front());
    Straighten(stops, ring);
  }
  return ring;
}
} // namespace cudaseg::polygons
