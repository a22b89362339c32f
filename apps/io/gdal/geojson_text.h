// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/annotations.h"

#include <filesystem>

// What GDAL does not tell of GeoJSON: its members as they were written, and QuPath's among them.
namespace cudaseg::app
{
/** The file's text. GDAL reads no bare array of features, so one is wrapped in a collection. */
std::string
ReadGeoJsonText(const std::filesystem::path & path);

struct GeoJsonMembers
{
  bool        declaresCrs = false;
  bool        hasId = false;
  bool        isRegion = true; /**< It is not one of QuPath's detections, cells or tiles. */
  std::string name;            /**< This and the next are from the properties. */
  std::string classification;
};

/** Reads the text of a feature or of a collection's own members, which may be null. */
GeoJsonMembers
ParseGeoJsonMembers(const char * json);
} // namespace cudaseg::app
