// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/gdal/gdal_scope.h"
#include "io/tiff/tiff_stack.h"

namespace cudaseg::app
{

/** Sets all but the size, from the first that the file has of these: map coordinates, an item of our own, the
 * `calibration` of the program that wrote it, and the resolution. */
void
ReadTiffGeometry(GDALDatasetH dataset, Geometry & geometry, const std::optional<TiffCalibration> & calibration = {});

/** Adds OME metadata if the file's `name` asks for it. */
void
WriteTiffGeometry(GDALDatasetH dataset, const Image & header, const std::filesystem::path & name);

} // namespace cudaseg::app
