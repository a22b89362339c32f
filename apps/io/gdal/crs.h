// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/image_source.h"

#include <memory>
#include <optional>
#include <string>

namespace cudaseg::app
{

// Coordinate reference systems, from their WKT. These functions exist only if CUDASEG_WITH_GDAL is true.

/** An OGRSpatialReferenceH whose first axis is east. */
using Crs = std::unique_ptr<void, void (*)(void *)>;

/** Reads a system from its WKT. An empty text gives null. */
Crs
ParseCrs(const std::string & wkt);

/** Does the same, but leaves out any vertical part. */
Crs
ParseHorizontalCrs(const std::string & wkt);

struct CrsNames
{
  std::string                system;
  std::optional<std::string> unit;
};

/** The names of a system and of its unit. A text that describes no system gives none. */
std::optional<CrsNames>
NameCrs(const std::string & wkt);

/** How its coordinates become metres. A null system gives lengths that stay as they are. */
Ground
GroundOf(const Crs & crs);

/** Says how two systems differ. The text is empty if they agree on the map, or if either is unknown. */
std::string
DescribeCrsDifference(const std::string & actual, const std::string & expected);

/** Whether its positions can be turned into longitude and latitude on the Earth. */
bool
ReachesWgs84(const Crs & crs);

/** Whether a GeoTIFF can hold it without a side-car file. */
bool
FitsGeoTiff(const std::string & wkt);

} // namespace cudaseg::app
