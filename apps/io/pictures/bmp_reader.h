// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** ITK refuses the headers that most programs write, and neither it nor GDAL obeys the masks of 32-bit pixels. */
ImageReader
OpenBmp(const std::filesystem::path & path, const ReadOptions & options);

} // namespace cudaseg::app
