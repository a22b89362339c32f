// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

#include <filesystem>

namespace cudaseg::app
{

/** Decodes the whole of a JPEG that `header` describes, as grey or as red, green and blue. It refuses a file in which
 * libjpeg finds damage. ITK's decoder would hide that, and return wrong pixels. */
Image
DecodeJpeg(const std::filesystem::path & path, const Image & header);

} // namespace cudaseg::app
