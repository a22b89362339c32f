// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "image/image.h"

namespace cudaseg::app
{

/** Reads an image file or a DICOM folder, with its own sample type and all its bands. Throws InputError unless the
 * whole of it could be read and its geometry is usable. */
Image
ReadImage(const std::filesystem::path & path, Notes & notes);

} // namespace cudaseg::app
