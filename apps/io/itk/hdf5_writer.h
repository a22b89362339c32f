// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_writer.h"

namespace cudaseg::app
{

/** Writes ITK's layout, then reads the file back, since ITK does not notice every short write. */
std::unique_ptr<ImageWriter>
CreateHdf5(const Image & header, const OutputFile & file);

} // namespace cudaseg::app
