// SPDX-License-Identifier: Apache-2.0

#include "measure/columns/tables.h"

#include "measure/columns/principal_axes.h"
#include "measure/columns/surface.h"

namespace cudaseg::measure
{
namespace
{
struct LabelRow : RegionRow
{
  double                       size;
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

/** What the sums of a label are weighed with, at one place of the image. */
struct Weights
{
  explicit Weights(const Placement & onGround)
    : grid(onGround)
    , voxel(grid.VoxelVolume())
    , faces(FaceAreas(grid))
    , chords(SurfaceOfChords(grid))
  {}

  Placement           grid;
  double              voxel;
  Vector3             faces;
  std::vector<double> chords;
};

void
AddShapeColumns(TableBuilder<LabelRow> & table, unsigned dimension)
{
  table.Add(dimension == 3 ? "surface" : "perimeter", [](const LabelRow & row) { return row.surface; });
  table.Add("sphericity", [=](const LabelRow & row) { return EquivalentSurface(row.size, dimension) / row.surface; });
  table.Add("equivalent_diameter", [=](const LabelRow & row) { return EquivalentDiameter(row.size, dimension); });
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

void
AddDifferenceColumns(TableBuilder<LabelRow> & table, const std::vector<unsigned> & pairs)
{
  for (size_t i = 0; i < pairs.size(); i += 2)
  {
    table.Add(Message("normalised_difference_", pairs[i], '_', pairs[i + 1]),
              [first = pairs[i] - 1, second = pairs[i + 1] - 1](const LabelRow & row) {
                const double a = row.bands[first].mean;
                const double b = row.bands[second].mean;
                return a + b != 0 ? (a - b) / (a + b) : std::nan("");
              });
  }
}
} // namespace

Table
TableOfLabels(const std::shared_ptr<LabelSums> & sums,
              const Placement &                  placement,
              const std::vector<unsigned> &      differences)
{
  TableBuilder<LabelRow> table;
  table.AddRegionColumns("pixels", placement.dimension == 3 ? "volume" : "area", placement);
  AddCentroidColumns(table, placement);
  AddShapeColumns(table, placement.dimension);
  AddStatisticsColumns(table, static_cast<int>(sums->Bands()));
  AddDifferenceColumns(table, differences);

  sums->Records().Finish();
  const auto rowAt = [sums, placement, usual = Weights(placement.OnGround({}))](uint64_t index) {
    const uint64_t * record = sums->Records().At(index);
    const auto &     position = PartOf<PositionSums>(record);
    const auto &     shape = PartOf<ShapeSums>(record, ShapeWord);
    LabelRow         row{};
    Describe(position.label, position, row);
    const auto local =
      placement.ground.Varies() ? std::optional(Weights(placement.OnGround(row.centre))) : std::nullopt;
    const auto & [grid, voxel, faces, chords] = local ? *local : usual;
    row.size = static_cast<double>(row.pixels) * voxel;
    row.axes = PrincipalAxesOf(position, shape, grid);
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
TableOfContacts(const std::shared_ptr<ContactSums> & sums, const Placement & placement, const Shape & shape)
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
  const double middle = static_cast<double>(shape.nx - 1) / 2;
  return table.Build(sums->Records().Count(), [=, usual = FaceAreas(placement.OnGround({}))](uint64_t index) {
    const uint64_t * record = sums->Records().At(index);
    const auto & [labels, faces, halfRows] = PartOf<PairSums>(record);
    const uint64_t count = faces[0] + faces[1] + faces[2];
    const Vector3  centre{ middle, static_cast<double>(halfRows) / static_cast<double>(2 * count), 0 };
    const Vector3  faceAreas = placement.ground.Varies() ? FaceAreas(placement.OnGround(centre)) : usual;
    ContactRow     row{ labels, count, AreasOf(faces, faceAreas), std::vector<double>(sums->Bands()) };
    for (size_t band = 0; band < row.passes.size(); ++band)
    {
      row.passes[band] = sums->LowestPassOf(record, band);
    }
    return row;
  });
}
} // namespace cudaseg::measure
