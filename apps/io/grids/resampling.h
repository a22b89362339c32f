// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

#include "cudaseg/polygons/map_projection.h"

namespace cudaseg::app
{
/** Puts a 2D image on another grid, whose pixels each take the nearest of its own. `toSource` converts positions from
 * the pixels of the grid to those of the image. What the image does not cover becomes transparent. The part that is
 * needed is decoded once, into a scratch file.
 *
 * Returns false, and changes nothing, if the two do not overlap. */
bool
Resample(ImageReader &                     reader,
         const Geometry &                  grid,
         const MapProjection::Conversion & toSource,
         const std::filesystem::path &     scratch);
} // namespace cudaseg::app
