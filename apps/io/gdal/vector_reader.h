// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/annotations.h"

#include <filesystem>

namespace cudaseg::app
{
/** The regions in a collection, an array of features, a feature or a geometry. Refuses a file that declares a CRS. It
 * exists only if CUDASEG_WITH_GDAL is true. */
std::vector<Annotation>
ReadGeoJsonRegions(const std::filesystem::path & path);
} // namespace cudaseg::app
