// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** Reads MRC or CCP4, gzipped or not. The volumes of a stack of volumes are time points. */
ImageReader
OpenMrc(const std::filesystem::path & path, const ReadOptions & options);

} // namespace cudaseg::app
