// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/map_grid.h"

namespace cudaseg::app
{
MapTransform
TransformOf(const Geometry & geometry)
{
  if (geometry.geoReference && geometry.geoReference->transform)
  {
    return *geometry.geoReference->transform;
  }
  if (!geometry.isPlaced)
  {
    return { 0, 1, 0, 0, 0, 1 };
  }
  const Vector3 corner = geometry.Position({ -0.5, -0.5, 0 });
  const auto step = [&](unsigned axis, unsigned along) { return geometry.spacing[axis] * geometry.axes[axis][along]; };
  return { corner[0], step(0, 0), step(1, 0), corner[1], step(0, 1), step(1, 1) };
}

Crs
CrsOf(const Geometry & geometry)
{
  const auto & reference = geometry.geoReference;
  Crs          crs = ParseHorizontalCrs(reference && reference->transform ? reference->crs : "");
  if (crs && reference)
  {
    OSRSetCoordinateEpoch(crs.get(), reference->epoch);
  }
  return crs;
}
} // namespace cudaseg::app
