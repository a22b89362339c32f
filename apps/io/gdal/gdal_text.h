// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"

#include <filesystem>

namespace cudaseg::app
{

/** Refuses text that GDAL would misread without a word: an ASCII grid with a missing, spare or invalid value, and
 * a VRT whose transform is not six numbers. `dataset` is a GDALDatasetH. */
void
RequirePlainText(void * dataset, const std::filesystem::path & data);

/** Refuses an ENVI header with a line that GDAL would skip or misread, and names the line. Other files pass. */
void
RequirePlainEnviHeader(const std::filesystem::path & header);

/** Refuses a world file beside `image` that is not six numbers, unless `geometry` has its place from elsewhere. */
void
RequirePlainWorldFile(const std::filesystem::path & image, const Geometry & geometry);

} // namespace cudaseg::app
