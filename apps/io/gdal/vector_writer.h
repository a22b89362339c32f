// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/geometry.h"

#include "cudaseg/polygons/polygon.h"
#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{
struct VectorLayout
{
  bool  isGeoJson; /**< Otherwise it is a GeoPackage. */
  bool  hasParts;  /**< A label may have several polygons. */
  Table table;     /**< The attributes. Its first column is the label. */
};

class FeatureWriter
{
public:
  /** Labels, each with the polygons of its parts. */
  using Features = std::vector<std::pair<std::uint64_t, std::vector<Polygon>>>;

  virtual ~FeatureWriter() = default;

  virtual void
  Write(const Features & features) = 0;

  virtual void
  Close() = 0;
};

/** It exists only if CUDASEG_WITH_GDAL is true. */
std::unique_ptr<FeatureWriter>
CreateVectorFile(const OutputFile & file, const Geometry & geometry, const VectorLayout & layout);
} // namespace cudaseg::app
