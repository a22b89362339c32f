// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"

#include "cudaseg/nuclei/annotations.h"

#include <filesystem>

namespace cudaseg::app
{
/** Whether the name is that of GeoJSON. */
bool
NamesAnnotations(const std::filesystem::path & path);

/** Reads the regions of GeoJSON that is in the pixels of an image, as QuPath exports it. Refuses map coordinates. */
Annotations
ReadAnnotations(const std::filesystem::path & path, const Geometry & image);
} // namespace cudaseg::app
