// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/geometry.h"

#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{
/** Writes the text of a NucleusGeoJson, which it prints on all threads. */
void
WriteNucleusGeoJson(const Table &      nuclei,
                    const Geometry &   geometry,
                    const OutputFile & file,
                    std::uint64_t      memoryBytes);
} // namespace cudaseg::app
