// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"
#include "io/gdal/crs.h"

#include "cudaseg/polygons/map_projection.h"

#include <ogr_srs_api.h>

// Between an image's pixels and the coordinates of vector files.
namespace cudaseg::app
{
/** An object of GDAL's, with the function that destroys it. */
template <typename THandle>
using Owned = std::unique_ptr<std::remove_pointer_t<THandle>, void (*)(THandle)>;

/** That of the map, or else of physical space, or else the one that changes nothing. */
MapTransform
TransformOf(const Geometry & geometry);

/** Null unless the image has a transform to a known map. */
Crs
CrsOf(const Geometry & geometry);
} // namespace cudaseg::app
