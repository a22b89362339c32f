// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "image/geometry.h"

#include "cudaseg/polygons/layer.h"

#include <filesystem>

// These functions exist only if CUDASEG_WITH_GDAL is true.
namespace cudaseg::app
{
/** A vector file, and one of its layers. */
struct VectorName
{
  std::filesystem::path file;
  std::string           layer; /**< Empty for the only one that may have polygons. */
};

struct VectorFeatures
{
  PolygonLayer                            layer;
  std::vector<std::array<std::string, 2>> names; /**< Each feature's name and class, which may be empty. */
};

/** The features with an area, in the pixels of an image. Those far from it may be without their rings. */
VectorFeatures
ReadVectorFeatures(const VectorName & name, const Geometry & image, const std::string & idField, Notes & notes);

struct GeoPackageContents
{
  bool                     hasRaster = false;
  std::vector<std::string> layers;
};

/** A file that cannot be opened has nothing. */
GeoPackageContents
ListGeoPackage(const std::filesystem::path & path);
} // namespace cudaseg::app
