// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/reprojection.h"

#include "common/text.h"

#include <cpl_error.h>

#include <algorithm>

namespace cudaseg::app
{
namespace
{
using Conversion = Owned<OGRCoordinateTransformationH>;

Conversion
Between(OGRSpatialReferenceH from, OGRSpatialReferenceH to)
{
  return { OCTNewCoordinateTransformation(from, to), OCTDestroyCoordinateTransformation };
}

/** A GeoPackage must name a system, and has some that stand for none. */
bool
IsKnown(OGRSpatialReferenceH crs)
{
  return crs != nullptr && (OSRGetName(crs) == nullptr || !StartsWith(OSRGetName(crs), "Undefined"));
}

template <typename TVisit>
void
ForEachPoint(std::vector<Ring> & rings, const TVisit & visit)
{
  for (Ring & ring : rings)
  {
    std::for_each(ring.begin(), ring.end(), visit);
  }
}

bool
MayBeDegrees(PolygonLayer & layer)
{
  bool fits = true;
  for (std::vector<Ring> & rings : layer.features)
  {
    ForEachPoint(rings,
                 [&](const auto & point) { fits = fits && std::abs(point[0]) <= 360 && std::abs(point[1]) <= 90; });
  }
  return fits;
}

void
Reproject(PolygonLayer & layer, OGRSpatialReferenceH from, OGRSpatialReferenceH to)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const Conversion            conversion = Between(from, to);
  if (!conversion)
  {
    throw InputError("the coordinate reference system of " + layer.name +
                     " cannot be converted to the image's; correct one of them");
  }
  for (std::vector<Ring> & rings : layer.features)
  {
    bool isPlaced = true;
    ForEachPoint(rings, [&](auto & point) {
      isPlaced = isPlaced && OCTTransform(conversion.get(), 1, point.data(), point.data() + 1, nullptr) != FALSE;
    });
    rings.resize(isPlaced ? rings.size() : 0);
  }
}
} // namespace

void
ToPixels(PolygonLayer & layer, const StatedCoordinates & stated, const Geometry & image, Notes & notes)
{
  const Crs  target = CrsOf(image);
  const bool isOnMap = image.geoReference && image.geoReference->transform;
  if (IsKnown(stated.crs) && !isOnMap)
  {
    throw InputError(
      layer.name + " has a coordinate reference system, and the image is not placed on a map; " +
      (image.geoReference ? "rectify it with gdalwarp" : "give polygons in pixels, as QuPath exports them"));
  }
  if (IsKnown(stated.crs) && target)
  {
    Reproject(layer, stated.crs, target.get());
  }
  else if (target && stated.isGeoJson && MayBeDegrees(layer))
  {
    Reproject(layer, ParseCrs(SRS_WKT_WGS84_LAT_LONG).get(), target.get());
  }
  else if (target || IsKnown(stated.crs))
  {
    notes.push_back((target ? layer.name : "the image") +
                    " has no coordinate reference system, and is taken to have that of " +
                    (target ? "the image" : layer.name));
  }
  if (stated.isInPixels)
  {
    return;
  }
  const Transform t = TransformOf(image);
  const double    determinant = t[1] * t[5] - t[2] * t[4];
  for (std::vector<Ring> & rings : layer.features)
  {
    ForEachPoint(rings, [&](auto & point) {
      const double x = point[0] - t[0];
      const double y = point[1] - t[3];
      point = { (x * t[5] - y * t[2]) / determinant, (y * t[1] - x * t[4]) / determinant };
    });
  }
}

std::optional<std::array<double, 4>>
BoundsOfImageIn(OGRSpatialReferenceH crs, const Geometry & image)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const Crs                   own = CrsOf(image);
  const Conversion            conversion = own && IsKnown(crs) ? Between(own.get(), crs) : Conversion(nullptr, nullptr);
  if (!conversion)
  {
    return std::nullopt;
  }
  const auto            width = static_cast<double>(image.size[0]);
  const auto            height = static_cast<double>(image.size[1]);
  std::array<double, 4> box{ HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL };
  for (const std::array<double, 2> & corner : Ring{ { 0, 0 }, { width, 0 }, { 0, height }, { width, height } })
  {
    const auto [x, y] = Apply(TransformOf(image), corner);
    box = { std::min(box[0], x), std::min(box[1], y), std::max(box[2], x), std::max(box[3], y) };
  }
  constexpr int PointsOnSide = 101;
  auto & [left, bottom, right, top] = box;
  const bool isConverted =
    OCTTransformBounds(conversion.get(), left, bottom, right, top, &left, &bottom, &right, &top, PointsOnSide) != FALSE;
  return isConverted && left < right ? std::optional(box) : std::nullopt; // It may cross the date line.
}
} // namespace cudaseg::app
