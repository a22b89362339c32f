// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/geometry.h"

#include "cudaseg/nuclei/nuclei.h"

namespace cudaseg::app
{

// `unit` is that of the nuclei's lengths: "um" or "px".

void
WriteNucleusTable(const Nuclei & nuclei, const std::string & unit, const OutputFile & file, std::uint64_t memoryBytes);

/** As QuPath reads it: a detection for each nucleus, in pixels, and clipped to the image. */
void
WriteNucleusGeoJson(const Nuclei &      nuclei,
                    const std::string & unit,
                    const Geometry &    geometry,
                    const OutputFile &  file,
                    std::uint64_t       memoryBytes);

} // namespace cudaseg::app
