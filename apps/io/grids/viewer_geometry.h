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

} // namespace cudaseg::app
