// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/geometry.h"

#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{
/** Writes GeoJSON as QuPath imports it: a detection for each nucleus, with its outline in pixels, cut to the image, and
 * its other columns as measurements. */
void
WriteNucleusGeoJson(const Table &      nuclei,
                    const Geometry &   geometry,
                    const OutputFile & file,
                    std::uint64_t      memoryBytes);
} // namespace cudaseg::app
