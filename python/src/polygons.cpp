// SPDX-License-Identifier: Apache-2.0
// Polygons in both directions: the outlines of labels, and features that are drawn as labels.

#include "bindings.h"

#include "cudaseg/polygons/layer.h"
#include "cudaseg/polygons/map_projection.h"
#include "cudaseg/polygons/outlines.h"

#include <nanobind/stl/variant.h>

#include <cstring>

namespace cudaseg::python
{
namespace
{
/** The labels; the ends of each one's parts, of each part's rings and of each ring's points; and x and y of each point.
 */
using Outlines = std::tuple<Numpy<uint64_t>, Numpy<uint64_t>, Numpy<uint64_t>, Numpy<uint64_t>, Numpy<double>>;

/** Each ring ends with its first point again. */
Outlines
Trace(const ImageSource & source, bool smooths)
{
  std::vector<uint64_t> labels;
  std::vector<uint64_t> partEnds;
  std::vector<uint64_t> ringEnds;
  std::vector<uint64_t> pointEnds;
  std::vector<double>   points;
  const auto            take = [&](uint64_t label, const std::vector<Polygon> & parts) {
    for (const Polygon & part : parts)
    {
      for (const Ring & ring : part)
      {
        for (size_t i = 0; i <= ring.size(); ++i)
        {
          points.insert(points.end(), ring[i % ring.size()].begin(), ring[i % ring.size()].end());
        }
        pointEnds.push_back(points.size() / 2);
      }
      ringEnds.push_back(pointEnds.size());
    }
    partEnds.push_back(ringEnds.size());
    labels.push_back(label);
  };
  {
    const nb::gil_scoped_release release;
    TraceOutlines(source, smooths, take);
  }
  return { ToNumpy<uint64_t>(std::move(labels)),
           ToNumpy<uint64_t>(std::move(partEnds)),
           ToNumpy<uint64_t>(std::move(ringEnds)),
           ToNumpy<uint64_t>(std::move(pointEnds)),
           ToNumpy<double>(std::move(points)) };
}

ImageSource
Draw(const std::string &                                                           name,
     std::vector<std::vector<Ring>>                                                features,
     const std::vector<std::pair<std::string, std::vector<PolygonLayer::Value>>> & attributes,
     const std::string &                                                           idField,
     const std::array<int64_t, 3> &                                                size)
{
  PolygonLayer layer{ name, std::move(features), {}, idField };
  for (const auto & [attribute, values] : attributes)
  {
    layer.attributes.push_back({ attribute, values });
  }
  return layer.Draw({ size[0], size[1], size[2] });
}

std::vector<std::vector<Ring>>
Project(const std::string &                              name,
        std::vector<std::vector<Ring>>                   features,
        const MapTransform &                             transform,
        const std::array<int64_t, 3> &                   size,
        const std::array<MapProjection::Conversion, 2> & conversions,
        const std::array<bool, 2> &                      areInDegrees)
{
  MapProjection(
    transform, { size[0], size[1], size[2] }, { conversions[0], conversions[1], areInDegrees[0], areInDegrees[1] })
    .ToPixels(features, name);
  return features;
}

/** The rows `first` .. `end` - 1, as far as the image goes. */
Numpy<uint32_t>
ReadDrawn(const ImageSource & drawn, int64_t first, int64_t end)
{
  Context            host({ Backend::Cpu, 1 });
  const Window       rows{ drawn.shape, { 0, first, 0 }, { drawn.shape.nx, std::min(end, drawn.shape.ny) - first, 1 } };
  const ImagePart    part = drawn.read(host, rows);
  const auto * const pixels = part.pixels.As<uint32_t>();
  return ToNumpy<uint32_t>(std::vector(pixels, pixels + rows.size.Count()));
}

/** The column "id" for these values of a drawn image, unless they are the ids. */
nb::dict
IdsOf(const ImageSource & drawn, const std::vector<uint64_t> & values)
{
  const auto read = [&values](uint64_t first, uint64_t count) {
    Table::Batch batch(1, std::vector<Table::Cell>(count));
    std::memcpy(batch[0].data(), values.data() + first, count * sizeof(uint64_t));
    return batch;
  };
  const Table table{ { { "id", Table::Column::Type::Whole } }, values.size(), false, read };
  return drawn.ids ? ToColumns(table.WithIds("id", drawn.ids)) : nb::dict();
}
} // namespace

void
BindPolygons(nb::module_ & module)
{
  module.def("trace_outlines", Trace)
    .def("draw_features", Draw)
    .def("project_features", Project)
    .def("read_drawn", ReadDrawn)
    .def("looks_like_id", PolygonLayer::LooksLikeId)
    .def("ids_of", IdsOf, nb::sig("def ids_of(drawn: Source, values: list[int], /) -> dict[str, typing.Any]"));
}
} // namespace cudaseg::python
