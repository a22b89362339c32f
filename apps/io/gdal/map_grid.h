// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"
#include "io/gdal/crs.h"

#include <ogr_srs_api.h>

// Between an image's pixels and the coordinates of vector files.
namespace cudaseg::app
{
/** An object of GDAL's, with the function that destroys it. */
template <typename THandle>
using Owned = std::unique_ptr<std::remove_pointer_t<THandle>, void (*)(THandle)>;

/** From a corner of the pixel grid to a position, in GDAL's order. */
using Transform = std::array<double, 6>;

/** That of the map, or else of physical space, or else the one that changes nothing. */
Transform
TransformOf(const Geometry & geometry);

inline std::array<double, 2>
Apply(const Transform & t, const std::array<double, 2> & point)
{
  return { t[0] + point[0] * t[1] + point[1] * t[2], t[3] + point[0] * t[4] + point[1] * t[5] };
}

/** Null unless the image has a transform to a known map. */
Crs
CrsOf(const Geometry & geometry);
} // namespace cudaseg::app
