// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/geometry.h"

#include "cudaseg/ray_tracing/region_table.h"

namespace cudaseg::app
{

/** Writes CSV with a row for each ray-traced region. */
void
WriteRegionTable(const RegionTable & regions,
                 const Geometry &    geometry,
                 const OutputFile &  file,
                 std::uint64_t       memoryBytes);

} // namespace cudaseg::app
