// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/annotations.h"

#include <filesystem>

// What GDAL does not tell of GeoJSON: its members as they were written, and QuPath's among them.
namespace cudaseg::app
{
/** The file's text, which must be UTF-8. GDAL reads no bare array of features, so one is wrapped in a collection. */
std::string
ReadGeoJsonText(const std::filesystem::path & path);

struct GeoJsonMembers
{
  bool              declaresCrs = false;
  bool              hasId = false;
  std::string       name; /**< This and the next are from the properties. */
  std::string       classification;
  std::vector<Ring> rings; /**< An empty one ends each polygon. QuPath's detections, cells and tiles have none. */
};

/** Reads the text of a feature. Throws if it is a malformed region, of which GDAL would drop a part or a hole. `name`
 * is what messages call the file, and `number` counts its features from 1. */
GeoJsonMembers
ParseGeoJsonFeature(const std::string & json, const std::string & name, std::size_t number);

/** Whether the text of an object, which may be empty, names a CRS. */
bool
DeclaresCrs(const std::string & json, const std::string & name);

/** How often a text mentions coordinates. If a file does so more often than its parts, GDAL has passed over some. */
std::size_t
CountCoordinates(std::string_view json);

/** Names the member that GDAL has passed over. This parses the whole text, which takes many times its size. */
[[noreturn]] void
RefuseLostFeature(const std::string & text, const std::string & name);
} // namespace cudaseg::app
