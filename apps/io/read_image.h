// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

/** Opens an image file, a folder of slices, or NRRD on standard input ("-"), with its own sample type and all its
 * bands. Throws InputError unless its header is whole and its geometry usable. An empty `scratch` means the default
 * folder. */
ImageReader
OpenImage(const std::filesystem::path & path,
          const std::filesystem::path & scratch,
          ReadOptions                   options,
          Notes &                       notes);

} // namespace cudaseg::app
