// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** Reads FreeSurfer's MGH, gzipped or not. Its frames are time points. */
ImageReader
OpenMgh(const std::filesystem::path & path, const ReadOptions & options);

} // namespace cudaseg::app
