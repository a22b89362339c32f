// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

/** Turns and mirrors each slice as viewers do for an orientation of EXIF or TIFF, which runs from 1 to 8. An image with
 * map coordinates stays as it is, because those refer to its stored pixels. */
void
TurnUpright(ImageReader & reader, unsigned orientation, const std::filesystem::path & path, Notes & notes);

} // namespace cudaseg::app
