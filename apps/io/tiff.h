// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "common/output_files.h"
#include "image/image.h"

namespace cudaseg::app
{

// TIFF goes through GDAL: ITK's reader drops bands and its writer refuses 32-bit labels. These functions exist only if
// CUDASEG_WITH_GDAL is true.

/** Reads a TIFF or GeoTIFF, with its palette expanded. Pages of one size make a volume. */
Image
ReadTiff(const std::filesystem::path & path, Notes & notes);

/** Writes a page for each slice. */
void
WriteTiff(const Image & labels, const OutputFile & file);

} // namespace cudaseg::app
