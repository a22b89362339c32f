// SPDX-License-Identifier: Apache-2.0

#include "polygons/polygon_rows.h"

#include "runtime/message.h"

#include <cmath>

namespace cudaseg::polygons
{
namespace
{
/** The first pixel whose centre is not before a position, or the nearer of two bounds. */
int64_t
FirstPixelFrom(double position, int64_t least, int64_t most)
{
  return static_cast<int64_t>(
    std::clamp(std::ceil(position - 0.5), static_cast<double>(least), static_cast<double>(most)));
}

std::vector<PolygonRows::Run>
United(std::vector<PolygonRows::Run> runs)
{
  std::sort(runs.begin(), runs.end(), [](const auto & a, const auto & b) { return a.begin < b.begin; });
  size_t kept = 0;
  for (const PolygonRows::Run run : runs)
  {
    if (kept > 0 && run.begin <= runs[kept - 1].end)
    {
      runs[kept - 1].end = std::max(runs[kept - 1].end, run.end);
    }
    else
    {
      runs[kept++] = run;
    }
  }
  runs.resize(kept);
  return runs;
}
} // namespace

PolygonRows::PolygonRows(const std::vector<Ring> & rings, const Box & image)
{
  std::array<double, 2> low{ HUGE_VAL, HUGE_VAL };
  std::array<double, 2> high{ -HUGE_VAL, -HUGE_VAL };
  size_t                part = 0;
  for (const Ring & ring : rings)
  {
    part += ring.empty() ? 1 : 0;
    for (size_t i = 0; i < ring.size(); ++i)
    {
      const auto & from = ring[i];
      const auto & to = ring[(i + 1) % ring.size()];
      m_Edges.push_back(from[1] < to[1] ? Edge{ from, to, part } : Edge{ to, from, part });
      low = { std::min(low[0], from[0]), std::min(low[1], from[1]) };
      high = { std::max(high[0], from[0]), std::max(high[1], from[1]) };
    }
  }
  m_Bounds.x = FirstPixelFrom(low[0], 0, image.width);
  m_Bounds.y = FirstPixelFrom(low[1], 0, image.height);
  m_Bounds.width = FirstPixelFrom(high[0], m_Bounds.x, image.width) - m_Bounds.x;
  m_Bounds.height = FirstPixelFrom(high[1], m_Bounds.y, image.height) - m_Bounds.y;

  m_Bands.resize(DivideUp(m_Bounds.height, BandRows));
  for (size_t i = 0; i < m_Edges.size(); ++i)
  {
    const int64_t first = FirstPixelFrom(m_Edges[i].top[1], m_Bounds.y, m_Bounds.Bottom()) - m_Bounds.y;
    const int64_t end = FirstPixelFrom(m_Edges[i].bottom[1], m_Bounds.y, m_Bounds.Bottom()) - m_Bounds.y;
    for (int64_t band = first / BandRows; first < end && band * BandRows < end; ++band)
    {
      m_Bands[band].push_back(i);
    }
  }
}

std::vector<PolygonRows::Run>
PolygonRows::RunsIn(int64_t y) const
{
  const double                            centre = static_cast<double>(y) + 0.5;
  std::vector<std::pair<size_t, int64_t>> crossings; // Each part has an even number.
  for (const size_t index : m_Bands[(y - m_Bounds.y) / BandRows])
  {
    if (const auto & [top, bottom, part] = m_Edges[index]; top[1] <= centre && centre < bottom[1])
    {
      const double x = top[0] + (bottom[0] - top[0]) * (centre - top[1]) / (bottom[1] - top[1]);
      crossings.emplace_back(part, FirstPixelFrom(x, m_Bounds.x, m_Bounds.Right()));
    }
  }
  std::sort(crossings.begin(), crossings.end());
  std::vector<Run> runs;
  for (size_t i = 0; i + 1 < crossings.size(); i += 2)
  {
    if (crossings[i] < crossings[i + 1])
    {
      runs.push_back({ crossings[i].second, crossings[i + 1].second });
    }
  }
  return United(std::move(runs));
}

bool
PolygonRows::Holds(int64_t x, int64_t y) const
{
  return Meets({ x, y, 1, 1 });
}

bool
PolygonRows::Meets(const Box & box) const
{
  const Box shared = box.Within(m_Bounds);
  for (int64_t y = shared.y; shared.width > 0 && y < shared.Bottom(); ++y)
  {
    for (const Run & run : RunsIn(y))
    {
      if (run.begin < box.Right() && box.x < run.end)
      {
        return true;
      }
    }
  }
  return false;
}

uint64_t
PolygonRows::CountPixels() const
{
  uint64_t pixels = 0;
  for (int64_t y = m_Bounds.y; y < m_Bounds.Bottom(); ++y)
  {
    for (const Run & run : RunsIn(y))
    {
      pixels += run.end - run.begin;
    }
  }
  return pixels;
}

bool
AnyMeets(const std::vector<PolygonRows> & polygons, const Box & box)
{
  return std::any_of(polygons.begin(), polygons.end(), [&](const PolygonRows & polygon) { return polygon.Meets(box); });
}

std::vector<PolygonRows>
PlaceOnImage(const std::vector<std::vector<Ring>> & features, const Shape & image, const std::string & name)
{
  Require(
    image.nz == 1, "polygons can lie on only a 2D image, so ", name, " cannot go with a volume; give an image instead");
  Require(!features.empty(),
          "there is no region in ",
          name,
          "; points, lines, detections and cells do not count, so export annotations that have an area");
  constexpr double         Farthest = 1e12; // Beyond any image, and far from overflow.
  const Box                whole{ 0, 0, image.nx, image.ny };
  std::vector<PolygonRows> polygons;
  for (const std::vector<Ring> & rings : features)
  {
    for (const Ring & ring : rings)
    {
      for (const auto & [x, y] : ring)
      {
        Require(std::abs(x) < Farthest && std::abs(y) < Farthest,
                "a point of ",
                name,
                " is at ",
                x,
                ", ",
                y,
                ", which is no position");
      }
    }
    polygons.emplace_back(rings, whole);
  }
  Require(AnyMeets(polygons, whole),
          "no region of ",
          name,
          " lies on the image, which has ",
          image.nx,
          " x ",
          image.ny,
          " pixels; on a map, check the coordinate reference systems, and otherwise give positions in pixels of the "
          "full resolution, from the top left corner, as QuPath exports them");
  return polygons;
}
} // namespace cudaseg::polygons
