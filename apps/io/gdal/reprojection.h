// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "image/geometry.h"

#include "cudaseg/polygons/map_projection.h"

// These functions exist only if CUDASEG_WITH_GDAL is true.
namespace cudaseg::app
{
/** From the coordinates of a vector file to an image's pixels. `crs` is the file's OGRSpatialReferenceH, or null if it
 * has none. `name` is what messages call the file. */
MapProjection
ProjectionOnto(const Geometry & image, void * crs, const std::string & name, Notes & notes);

/** From the coordinates of one image to the pixels of another. Both must be on a map with a CRS. */
MapProjection
ProjectionBetween(const Geometry & from, const Geometry & to, const std::string & name);
} // namespace cudaseg::app
