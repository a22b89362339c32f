// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/gdal/map_grid.h"

#include "cudaseg/polygons/layer.h"

// Brings the features of a vector file onto an image.
namespace cudaseg::app
{
/** What a vector file says of its coordinates. */
struct StatedCoordinates
{
  OGRSpatialReferenceH crs;        /**< Null if it declares none. */
  bool                 isGeoJson;  /**< Without a CRS, what can be longitude and latitude is then taken for them. */
  bool                 isInPixels; /**< They are pixels, although the image may have a physical position. */
};

/** Converts the points of a layer to pixels. A feature that has no place on the image's map loses its rings. */
void
ToPixels(PolygonLayer & layer, const StatedCoordinates & stated, const Geometry & image, Notes & notes);

/** The least x and y and the greatest x and y of a box around the image in another CRS, if there is one. */
std::optional<std::array<double, 4>>
BoundsOfImageIn(OGRSpatialReferenceH crs, const Geometry & image);
} // namespace cudaseg::app
