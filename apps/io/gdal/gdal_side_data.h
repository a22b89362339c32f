// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

// These functions deal with what GDAL keeps beside an image. They exist only if CUDASEG_WITH_GDAL is true.

/** Gives a PNG, JPEG or BMP what GDAL keeps outside its pixels: no-data values and scales in an .aux.xml file, and a
 * mask in a .msk file or behind a JPEG's end. */
void
AddGdalSideData(ImageReader & picture, const std::filesystem::path & path, const ReadOptions & options);

/** Whether a file beside a TIFF holds only what GDAL computes from that TIFF's pixels: an .aux.xml with nothing but
 * statistics and histograms, which QGIS leaves after showing it, or an .ovr with overviews. */
bool
IsGdalCache(const std::filesystem::path & file);

} // namespace cudaseg::app
