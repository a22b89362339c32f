// SPDX-License-Identifier: Apache-2.0
#include "io/mrc/mrc_header.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace cudaseg::app
{
namespace
{

constexpr LengthUnit Angstrom{ "angstrom", 1e-7 };
constexpr float      RightAngle = 90;

/** The directions of the cell's edges. By the convention of crystallography, the first lies along X and the second in
 * the XY plane. Angles that describe no cell, such as zeros, count as right angles. */
std::array<Vector3, 3>
CellEdges(const std::array<float, 3> & angles)
{
  const auto       cosine = [&](unsigned i) { return angles[i] == RightAngle ? 0 : std::cos(angles[i] * M_PI / 180); };
  const double     sine = std::sqrt(1 - cosine(2) * cosine(2));
  const double     y = (cosine(0) - cosine(1) * cosine(2)) / sine;
  const double     z = std::sqrt(1 - cosine(1) * cosine(1) - y * y);
  constexpr double Flattest = 0.05;
  if (!(sine > Flattest && z > Flattest))
  {
    return Geometry{}.axes;
  }
  return { { { 1, 0, 0 }, { cosine(2), sine, 0 }, { cosine(1), y, z } } };
}

/** MRC's order of axes for a grid. It is unset unless each axis runs forwards along X, Y or Z. */
std::optional<std::array<std::int32_t, 3>>
AxisOrder(const Geometry & geometry)
{
  const auto world = Geometry{}.axes;
  if (!std::is_permutation(world.begin(), world.end(), geometry.axes.begin()))
  {
    return std::nullopt;
  }
  std::array<std::int32_t, 3> order{};
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    order[axis] =
      static_cast<std::int32_t>(std::find(world.begin(), world.end(), geometry.axes[axis]) - world.begin() + 1);
  }
  return order;
}

/** The header that the grid was read from, unless the grid has been changed since. */
std::optional<MrcHeader>
SourceHeader(const Geometry & geometry)
{
  MrcHeader header{};
  if (geometry.mrcHeader.size() != sizeof header)
  {
    return std::nullopt;
  }
  std::memcpy(&header, geometry.mrcHeader.data(), sizeof header);
  Geometry described;
  PlaceByMrcHeader(described, header);
  const bool isSame =
    described.spacing == geometry.spacing && described.origin == geometry.origin && described.axes == geometry.axes;
  return isSame ? std::optional(header) : std::nullopt;
}

} // namespace

void
PlaceByMrcHeader(Geometry & geometry, const MrcHeader & header)
{
  const auto          edges = CellEdges(header.cellAngles);
  std::array<bool, 3> isKnown{};
  Vector3             start{};
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    const auto edge = static_cast<std::size_t>(header.axisOrder[axis] - 1);
    isKnown[axis] = header.sampling[edge] > 0 && header.cellLengths[edge] > 0;
    geometry.spacing[axis] = isKnown[axis] ? header.cellLengths[edge] / static_cast<double>(header.sampling[edge]) : 1;
    geometry.axes[axis] = edges[edge];
    start[axis] = header.start[axis];
  }
  geometry.isPlaced = isKnown[0];
  geometry.unit = isKnown[0] ? std::optional(Angstrom) : std::nullopt;
  geometry.hasSliceSpacing = isKnown[2] || !isKnown[0];

  // A file that gives an origin is placed by it alone.
  geometry.origin = { header.origin[0], header.origin[1], header.origin[2] };
  if (geometry.HasDefaultOrigin())
  {
    geometry.origin = geometry.Position(start);
  }
}

MrcHeader
MrcHeaderFor(const Geometry & geometry)
{
  constexpr std::int32_t SingleImage = 0;
  constexpr std::int32_t SingleVolume = 1;
  MrcHeader              header{};
  header.spaceGroup = geometry.size[2] > 1 ? SingleVolume : SingleImage;
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    header.size[axis] = static_cast<std::int32_t>(geometry.size[axis]);
  }
  if (const auto source = SourceHeader(geometry))
  {
    header.start = source->start;
    header.sampling = source->sampling;
    header.cellLengths = source->cellLengths;
    header.cellAngles = source->cellAngles;
    header.axisOrder = source->axisOrder;
    header.origin = source->origin;
    return header;
  }
  const double toAngstroms = geometry.unit ? geometry.unit->millimetres / Angstrom.millimetres : 1;
  header.axisOrder = AxisOrder(geometry).value_or(std::array<std::int32_t, 3>{ 1, 2, 3 });
  header.cellAngles.fill(RightAngle);
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    const auto edge = static_cast<std::size_t>(header.axisOrder[axis] - 1);
    header.sampling[edge] = header.size[axis];
    header.cellLengths[edge] = static_cast<float>(header.size[axis] * geometry.spacing[axis] * toAngstroms);
    header.origin[axis] = static_cast<float>(geometry.origin[axis] * toAngstroms);
  }
  return header;
}

bool
MrcHoldsAxes(const Geometry & geometry)
{
  return SourceHeader(geometry) || AxisOrder(geometry);
}

} // namespace cudaseg::app
