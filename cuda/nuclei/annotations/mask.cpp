// SPDX-License-Identifier: Apache-2.0
// The part of Annotations that checks them and draws them as a mask.

#include "cudaseg/nuclei/annotations.h"
#include "polygons/polygon_rows.h"

#include "cudaseg/runtime/pool.h"

namespace cudaseg
{
using namespace polygons;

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
  std::vector<std::vector<Ring>> features;
  for (const Annotation & annotation : *m_List)
  {
    features.push_back(annotation.rings);
  }
  m_Polygons = std::make_shared<std::vector<PolygonRows>>(PlaceOnImage(features, image, m_Name));
}

ImageSource
Annotations::Mask() const
{
  ImageSource mask;
  mask.name = m_Name;
  mask.shape = m_Shape;
  mask.type = ElementType::Of<uint8_t>();
  mask.heldBytes = 1;
  const auto draw = [polygons = m_Polygons](const Window & window, uint8_t * pixels) {
    for (const PolygonRows & polygon : *polygons)
    {
      polygon.Fill<uint8_t>(BoxOf(window), 1, pixels);
    }
  };
  mask.read = [draw](Context &, const Window & window) {
    const auto   block = std::make_shared<Block>(HostPlace, window.size.Count());
    auto * const pixels = static_cast<uint8_t *>(block->Data());
    std::fill_n(pixels, window.size.Count(), 0);
    draw(window, pixels);
    return ImagePart{ pixels, window, HostPlace, nullptr, block };
  };
  mask.covers = [draw](const Window & window) {
    std::vector<uint8_t> pixels(window.size.Count());
    draw(window, pixels.data());
    return std::count(pixels.begin(), pixels.end(), 0) == 0;
  };
  mask.isEmpty = [polygons = m_Polygons](const Window & window) { return !AnyMeets(*polygons, BoxOf(window)); };
  return mask;
}
} // namespace cudaseg
