// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/segmenter/image_source.h"

#include "cudaseg/segmenter/vector_algebra.h"

#include <cmath>

namespace cudaseg
{
namespace
{
bool
IsSlicedAlongZ(const Shape & shape)
{
  return shape.nz == Squeezed(shape).nz;
}

/** The metres to the east and to the north that one unit of a map stands for, at a northing or a latitude. */
std::pair<double, double>
MetresInUnit(const Ground & ground, double y)
{
  if (!ground.Varies())
  {
    return { ground.unit, ground.unit };
  }
  const bool   isMercator = ground.kind == Ground::Kind::WebMercator;
  const double latitude = isMercator ? std::atan(std::sinh(y * ground.unit / ground.radius)) : y * ground.unit;
  const double squaredEccentricity = ground.flattening * (2 - ground.flattening);
  const double w = 1 - squaredEccentricity * std::pow(std::sin(latitude), 2);
  const double parallelRadius = ground.radius * std::abs(std::cos(latitude)) / std::sqrt(w);
  const double meridianRadius = ground.radius * (1 - squaredEccentricity) / (w * std::sqrt(w));
  const double radians = isMercator ? ground.unit / ground.radius : ground.unit;
  return { parallelRadius * radians, meridianRadius * radians * (isMercator ? std::cos(latitude) : 1) };
}
} // namespace

Placement
Placement::OnGround(const Vector3 & index) const
{
  if (dimension != 2 || (!ground.Varies() && ground.unit == 1))
  {
    return *this;
  }
  const auto [east, north] = MetresInUnit(ground, Position(index)[1]);
  Placement local;
  for (unsigned axis = 0; axis < 2; ++axis)
  {
    const Vector3 step = Scaled({ axes[axis][0] * east, axes[axis][1] * north, 0 }, spacing[axis]);
    local.spacing[axis] = Length(step);
    local.axes[axis] = Scaled(step, 1 / Length(step));
  }
  return local;
}

Vector3
Placement::Position(const Vector3 & index) const
{
  Vector3 position = origin;
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    for (unsigned c = 0; c < 3; ++c)
    {
      position[c] += axes[axis][c] * spacing[axis] * index[axis];
    }
  }
  return position;
}

double
Placement::VoxelVolume() const
{
  const auto & [a, b, c] = axes;
  const Vector3 normal{ a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0] };
  const auto    along = [&](const Vector3 & v) { return normal[0] * v[0] + normal[1] * v[1] + normal[2] * v[2]; };
  return spacing[0] * spacing[1] * (dimension == 2 ? std::sqrt(along(normal)) : spacing[2] * std::abs(along(c)));
}

ImageSource
ImageSource::Lend(ConstPixels pixels, const Shape & shape, unsigned bands, Place place)
{
  ImageSource source;
  source.bands = bands;
  source.shape = shape;
  source.type = pixels.Type();
  source.placement.dimension = shape.nz > 1 ? 3 : 2;
  source.read = [=](Context &, const Window &) { return ImagePart{ pixels, WholeOf(shape), place }; };
  return source;
}

Window
SlicesOf(const Shape & shape, int64_t first, int64_t end)
{
  return IsSlicedAlongZ(shape) ? Window{ shape, { 0, 0, first }, { shape.nx, shape.ny, end - first } }
                               : Window{ shape, { 0, first, 0 }, { shape.nx, end - first, shape.nz } };
}

std::pair<int64_t, int64_t>
SliceRangeOf(const Window & box)
{
  return IsSlicedAlongZ(box.whole) ? std::pair(box.corner.z, box.corner.z + box.size.nz)
                                   : std::pair(box.corner.y, box.corner.y + box.size.ny);
}
} // namespace cudaseg
