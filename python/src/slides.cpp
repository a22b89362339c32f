// SPDX-License-Identifier: Apache-2.0
// What working with slides and QuPath needs: annotations, the test for bare glass, and GeoJSON.

#include "bindings.h"

#include "cudaseg/nuclei/annotations.h"
#include "cudaseg/nuclei/geojson.h"
#include "cudaseg/nuclei/glass.h"
#include "cudaseg/nuclei/segmenter.h"

#include <nanobind/stl/string_view.h>

namespace cudaseg::python
{
namespace
{
/** Each region is its rings. Their names stay in Python. */
void
MakeAnnotations(Annotations *                          self,
                const std::vector<std::vector<Ring>> & regions,
                const std::array<int64_t, 3> &         size,
                const std::string &                    name)
{
  std::vector<Annotation> list;
  list.reserve(regions.size());
  for (const std::vector<Ring> & rings : regions)
  {
    list.push_back({ {}, {}, rings });
  }
  new (self) Annotations(std::move(list), { size[0], size[1], size[2] }, name);
}

/** Each level is its downsample, its height and that of its tiles. `read` takes a level, x, y, a width and a height. */
void
SkipGlass(ImageSource &                                                         slide,
          const NucleiSegmenter &                                               search,
          bool                                                                  hasProbability,
          const std::vector<std::tuple<double, int64_t, int64_t>> &             levels,
          double                                                                pixelWidth,
          const std::function<Array(int, int64_t, int64_t, int64_t, int64_t)> & read)
{
  if (!MaySkipGlass(search.options.detection.stain, hasProbability))
  {
    return;
  }
  std::vector<SlideLevel> list;
  list.reserve(levels.size());
  for (const auto & [downsample, height, tileHeight] : levels)
  {
    list.push_back({ downsample, height, tileHeight });
  }
  slide.isEmpty = GlassTest(list, pixelWidth, [read](int level, const Box & box) {
    const Array        pixels = read(level, box.x, box.y, box.width, box.height);
    const auto * const bytes = static_cast<const uint8_t *>(pixels.data);
    return std::vector(bytes, bytes + pixels.Bytes());
  });
}

void
WriteGeoJson(NucleiSegmenter &                             search,
             int64_t                                       width,
             int64_t                                       height,
             const std::function<void(std::string_view)> & write)
{
  NucleusGeoJson(search.GetTable(), { width, height }).Write(write);
}
} // namespace

void
BindSlides(nb::module_ & module)
{
  nb::class_<Annotations>(module, "Annotations")
    .def("__init__", MakeAnnotations)
    .def("mask", &Annotations::Mask)
    .def(
      "count",
      [](const Annotations & annotations, const NucleiSegmenter & search) {
        return ToColumns(annotations.Count(search.GetNuclei()));
      },
      nb::sig("def count(self, search: Nuclei, /) -> dict[str, typing.Any]"));
  module.def("is_region_type", IsRegionType)
    .def("skip_glass", SkipGlass)
    .def("write_geojson", WriteGeoJson, WithoutGil());
}
} // namespace cudaseg::python
