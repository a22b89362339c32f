// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "io/image_writer.h"

#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{

/** Traces slabs of uint32 labels into GeoJSON or a GeoPackage. It exists only if CUDASEG_WITH_GDAL is true. */
std::unique_ptr<ImageWriter>
CreateVectorFile(const OutputFile & file,
                 bool               isGeoJson,
                 const Geometry &   geometry,
                 const Table &      table,
                 std::uint64_t      memoryBytes);

} // namespace cudaseg::app
