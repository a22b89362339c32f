// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <filesystem>

namespace cudaseg::app
{

/** Whether a file beside a TIFF holds only what GDAL computes from that TIFF's pixels: an .aux.xml with nothing but
 * statistics and histograms, which QGIS leaves after showing it, or an .ovr with overviews. It exists only if
 * CUDASEG_WITH_GDAL is true. */
bool
IsGdalCache(const std::filesystem::path & file);

} // namespace cudaseg::app
