// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/image.h"

namespace cudaseg::app
{

/** Writes one slice of 8-bit or 16-bit grey or RGB. The spacing goes into an sCAL chunk, which is where ITK looks. */
void
WritePng(const Image & image, const OutputFile & file);

} // namespace cudaseg::app
