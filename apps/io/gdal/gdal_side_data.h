// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** Gives a PNG, JPEG or BMP what GDAL keeps outside its pixels: no-data values and scales in an .aux.xml file, and a
 * mask in a .msk file or behind a JPEG's end. It exists only if CUDASEG_WITH_GDAL is true. */
void
AddGdalSideData(ImageReader & picture, const std::filesystem::path & path, const ReadOptions & options);

} // namespace cudaseg::app
