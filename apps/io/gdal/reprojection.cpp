// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/reprojection.h"

#include "common/text.h"
#include "io/gdal/map_grid.h"

#include <cpl_error.h>

#include <algorithm>

namespace cudaseg::app
{
namespace
{
MapProjection::Conversion
Between(OGRSpatialReferenceH from, OGRSpatialReferenceH to, const std::string & name)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const std::shared_ptr<void> conversion(OCTNewCoordinateTransformation(from, to), OCTDestroyCoordinateTransformation);
  if (!conversion)
  {
    throw InputError("the coordinate reference system of " + name +
                     " cannot be converted to that of the image; correct one of them");
  }
  return [conversion](Ring points) {
    const CPLErrorHandlerPusher silent(CPLQuietErrorHandler);
    for (auto & [x, y] : points)
    {
      x = OCTTransform(conversion.get(), 1, &x, &y, nullptr) != FALSE ? x : HUGE_VAL;
    }
    return points;
  };
}

bool
IsInDegrees(OGRSpatialReferenceH crs)
{
  return crs != nullptr && OSRIsGeographic(crs) != 0 &&
         std::abs(OSRGetAngularUnits(crs, nullptr) * 180 / M_PI - 1) < 1e-9;
}
} // namespace

MapProjection
ProjectionOnto(const Geometry & image, void * crs, const std::string & name, Notes & notes)
{
  // A GeoPackage must name a system, and has some that stand for none.
  const bool isKnown = crs != nullptr && (OSRGetName(crs) == nullptr || !StartsWith(OSRGetName(crs), "Undefined"));
  const Crs  target = CrsOf(image);
  if (isKnown && !(image.geoReference && image.geoReference->transform))
  {
    throw InputError(
      name + " has a coordinate reference system, and the image is not placed on a map; " +
      (image.geoReference ? "rectify it with gdalwarp" : "give polygons in pixels, as QuPath exports them"));
  }
  MapProjection::Systems systems;
  systems.isSourceInDegrees = IsInDegrees(isKnown ? crs : target.get());
  systems.isImageInDegrees = target ? IsInDegrees(target.get()) : systems.isSourceInDegrees;
  if (isKnown && target)
  {
    systems.toImage = Between(crs, target.get(), name);
    systems.fromImage = Between(target.get(), crs, name);
  }
  else if (isKnown || target)
  {
    notes.push_back((target ? name : "the image") +
                    " has no coordinate reference system, and is taken to have that of " +
                    (target ? "the image" : name));
  }
  return { TransformOf(image), image.GetShape(), systems };
}

MapProjection
ProjectionBetween(const Geometry & from, const Geometry & to, const std::string & name)
{
  Notes none;
  return ProjectionOnto(to, CrsOf(from).get(), name, none);
}
} // namespace cudaseg::app
