// SPDX-License-Identifier: Apache-2.0

#include "measure/columns/tables.h"

#include "measure/columns/principal_axes.h"
#include "measure/columns/surface.h"

namespace cudaseg::measure
{
namespace
{
struct LabelRow : PlacedRow
{
  double                       surface;
  std::array<PrincipalAxis, 3> axes;
  uint64_t                     borderPixels;
  double                       borderContact;
  std::vector<BandStatistics>  bands;
};

struct ContactRow
{
  Key                 labels;
  uint64_t            faces;
  Vector3             areas; ///< Of the faces across each axis.
  std::vector<double> passes;
};

Vector3
FaceAreas(const Placement & placement)
{
  return { FaceArea(placement, 0), FaceArea(placement, 1), FaceArea(placement, 2) };
}

Vector3
AreasOf(const uint64_t (&faces)[3], const Vector3 & faceAreas)
{
  const auto area = [&](int axis) { return static_cast<double>(faces[axis]) * faceAreas[axis]; };
  return { area(0), area(1), area(2) };
}

double
Total(const Vector3 & areas)
{
  return areas[0] + areas[1] + areas[2];
}

void
AddShapeColumns(TableBuilder<LabelRow> & table, const Placement & placement)
{
  const unsigned dimension = placement.dimension;
  const auto     sizeOf = [volume = placement.VoxelVolume()](const LabelRow & row) {
    return static_cast<double>(row.pixels) * volume;
  };
  table.Add(dimension == 3 ? "surface" : "perimeter", [](const LabelRow & row) { return row.surface; });
  table.Add("sphericity",
            [=](const LabelRow & row) { return EquivalentSurface(sizeOf(row), dimension) / row.surface; });
  table.Add("equivalent_diameter", [=](const LabelRow & row) { return EquivalentDiameter(sizeOf(row), dimension); });
  const auto nameOf = [=](unsigned axis) { return axis == 0 ? "major" : axis + 1 == dimension ? "minor" : "middle"; };
  for (unsigned axis = 0; axis < dimension; ++axis)
  {
    table.Add(Message(nameOf(axis), "_axis"), [=](const LabelRow & row) { return row.axes[axis].length; });
  }
  for (unsigned axis = 0; axis < dimension; ++axis)
  {
    for (const int c : { 0, 1, 2 })
    {
      table.Add(Message(nameOf(axis), '_', "xyz"[c]),
                [=](const LabelRow & row) { return row.axes[axis].direction[c]; });
    }
  }
  table.Add("border_pixels", [](const LabelRow & row) { return row.borderPixels; });
  table.Add("border_contact", [](const LabelRow & row) { return row.borderContact; });
}

void
AddStatisticsColumns(TableBuilder<LabelRow> & table, int bands)
{
  for (const auto & [prefix, field] : { std::pair("mean_", &BandStatistics::mean),
                                        std::pair("std_", &BandStatistics::deviation),
                                        std::pair("min_", &BandStatistics::least),
                                        std::pair("max_", &BandStatistics::greatest),
                                        std::pair("sum_", &BandStatistics::sum) })
  {
    table.AddBandColumns(
      prefix, bands, [field = field](const LabelRow & row, int band) { return row.bands[band].*field; });
  }
  table.AddBandColumns("pixels_", bands, [](const LabelRow & row, int band) { return row.bands[band].count; });
}
} // namespace

Table
TableOfLabels(const std::shared_ptr<LabelSums> & sums, const Placement & placement)
{
  TableBuilder<LabelRow> table;
  AddPositionColumns(table, "pixels", placement.dimension == 3 ? "volume" : "area", placement);
  AddShapeColumns(table, placement);
  AddStatisticsColumns(table, static_cast<int>(sums->Bands()));

  sums->Records().Finish();
  const auto rowAt =
    [sums, placement, chords = SurfaceOfChords(placement), faces = FaceAreas(placement)](uint64_t index) {
      const uint64_t * record = sums->Records().At(index);
      const auto &     position = PartOf<PositionSums>(record);
      const auto &     shape = PartOf<ShapeSums>(record, ShapeWord);
      LabelRow         row{};
      Describe(position.label, position, row);
      row.axes = PrincipalAxesOf(position, shape, placement);
      row.borderPixels = shape.borderPixels;
      row.borderContact = Total(AreasOf(shape.borderFaces, faces));
      row.bands.resize(sums->Bands());
      for (size_t direction = 0; direction < chords.size(); ++direction)
      {
        row.surface += static_cast<double>(record[ChordsWord + direction]) * chords[direction];
      }
      for (size_t band = 0; band < row.bands.size(); ++band)
      {
        row.bands[band] = sums->StatisticsOf(record, band);
      }
      return row;
    };
  return table.Build(sums->Records().Count(), rowAt);
}

Table
TableOfContacts(const std::shared_ptr<ContactSums> & sums, const Placement & placement)
{
  TableBuilder<ContactRow> table;
  table.Add("label_a", [](const ContactRow & row) { return row.labels.first; });
  table.Add("label_b", [](const ContactRow & row) { return row.labels.second; });
  table.Add("faces", [](const ContactRow & row) { return row.faces; });
  table.Add("area", [](const ContactRow & row) { return Total(row.areas); });
  // The faces across an axis are the contact's shadow along it, and the squares of a plane's shadows add up to its own.
  table.Add("flat_area", [](const ContactRow & row) { return Length(row.areas); });
  table.AddBandColumns(
    "pass_", static_cast<int>(sums->Bands()), [](const ContactRow & row, int band) { return row.passes[band]; });

  sums->Records().Finish();
  return table.Build(sums->Records().Count(), [sums, faceAreas = FaceAreas(placement)](uint64_t index) {
    const uint64_t * record = sums->Records().At(index);
    const auto & [labels, faces] = PartOf<PairSums>(record);
    ContactRow row{
      labels, faces[0] + faces[1] + faces[2], AreasOf(faces, faceAreas), std::vector<double>(sums->Bands())
    };
    for (size_t band = 0; band < row.passes.size(); ++band)
    {
      row.passes[band] = sums->LowestPassOf(record, band);
    }
    return row;
  });
}
} // namespace cudaseg::measure
