// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** The grid on which Slicer and ITK-SNAP put the image `path`, which `reader` has open. They read with ITK, which knows
 * nothing of ImageJ's and OME's metadata, of map coordinates, of MRC's start or of --spacing, and takes every page of a
 * TIFF for a slice. */
Geometry
GeometryInViewers(const std::filesystem::path & path, const ImageReader & reader);

/** Whether two grids of one size have the same spacing, origin and axes, by their numbers alone. */
bool
HaveSamePlacement(const Geometry & a, const Geometry & b);

} // namespace cudaseg::app
