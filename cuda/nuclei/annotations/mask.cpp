// SPDX-License-Identifier: Apache-2.0
// The part of Annotations that checks them and draws them as a mask.

#include "nuclei/annotations/polygon_rows.h"

#include "cudaseg/runtime/pool.h"
#include "runtime/message.h"

#include <cmath>

namespace cudaseg
{
using nuclei::PolygonRows;

namespace
{
Box
BoxOf(const Window & window)
{
  return { window.corner.x, window.corner.y, window.size.nx, window.size.ny };
}

bool
AnyMeets(const std::vector<PolygonRows> & polygons, const Box & box)
{
  return std::any_of(polygons.begin(), polygons.end(), [&](const PolygonRows & polygon) { return polygon.Meets(box); });
}

void
Draw(const std::vector<PolygonRows> & polygons, const Box & box, uint8_t * mask)
{
  std::fill_n(mask, box.Count(), 0);
  for (const PolygonRows & polygon : polygons)
  {
    const Box shared = box.Within(polygon.Bounds());
    for (int64_t y = shared.y; shared.width > 0 && y < shared.Bottom(); ++y)
    {
      uint8_t * const row = mask + (y - box.y) * box.width;
      for (const auto & [begin, end] : polygon.RunsIn(y))
      {
        std::fill(row + std::clamp<int64_t>(begin - box.x, 0, box.width),
                  row + std::clamp<int64_t>(end - box.x, 0, box.width),
                  1);
      }
    }
  }
}
} // namespace

bool
IsRegionType(std::string objectType)
{
  // Versions of QuPath write "detection", "DETECTION" or "PathDetectionObject".
  std::transform(
    objectType.begin(), objectType.end(), objectType.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
  constexpr std::array Others{ "detection", "cell", "tile" };
  return std::none_of(Others.begin(), Others.end(), [&](const std::string & other) {
    return objectType == other || objectType == "path" + other + "object";
  });
}

Annotations::Annotations(std::vector<Annotation> list, const Shape & image, std::string name)
  : m_List(std::make_shared<std::vector<Annotation>>(std::move(list)))
  , m_Shape(image)
  , m_Name(std::move(name))
{
  Require(image.nz == 1,
          "polygons can mask only a 2D image, so ",
          m_Name,
          " cannot mask a volume; give an image as the mask");
  Require(!m_List->empty(),
          "there is no region in ",
          m_Name,
          "; points, lines, detections and cells do not count, so export annotations that have an area");
  constexpr double         Farthest = 1e12; // Beyond any image, and far from overflow.
  const Box                whole{ 0, 0, image.nx, image.ny };
  std::vector<PolygonRows> polygons;
  for (const Annotation & annotation : *m_List)
  {
    for (const Annotation::Ring & ring : annotation.rings)
    {
      for (const auto & [x, y] : ring)
      {
        Require(std::abs(x) < Farthest && std::abs(y) < Farthest,
                "a point of ",
                m_Name,
                " is at ",
                x,
                ", ",
                y,
                ", which is no position");
      }
    }
    polygons.emplace_back(annotation.rings, whole);
  }
  Require(
    AnyMeets(polygons, whole),
    "no region of ",
    m_Name,
    " lies on the image, which has ",
    image.nx,
    " x ",
    image.ny,
    " pixels; positions must be in pixels of the full resolution, from the top left corner, as QuPath exports them");
  m_Polygons = std::make_shared<std::vector<PolygonRows>>(std::move(polygons));
}

ImageSource
Annotations::Mask() const
{
  ImageSource mask;
  mask.name = m_Name;
  mask.shape = m_Shape;
  mask.type = ElementType::Of<uint8_t>();
  mask.heldBytes = 1;
  mask.read = [polygons = m_Polygons](Context &, const Window & window) {
    const auto   block = std::make_shared<Block>(HostPlace, window.size.Count());
    auto * const pixels = static_cast<uint8_t *>(block->Data());
    Draw(*polygons, BoxOf(window), pixels);
    return ImagePart{ pixels, window, HostPlace, nullptr, block };
  };
  mask.isEmpty = [polygons = m_Polygons](const Window & window) { return !AnyMeets(*polygons, BoxOf(window)); };
  return mask;
}
} // namespace cudaseg
