// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

// These functions exist only if CUDASEG_WITH_GDAL is true.

/** Reads a raster that is not TIFF: VRT, ENVI and the others that RegisterGdalDrivers allows. */
ImageReader
OpenRaster(const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** Replaces `geometry` if GDAL finds map coordinates for a picture, and tells whether it did. */
bool
ReadMapPlacement(const std::filesystem::path & path, const ReadOptions & options, Geometry & geometry);

bool
GdalReadsJpeg2000();

} // namespace cudaseg::app
