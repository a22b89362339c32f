// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "common/output_files.h"
#include "io/image_writer.h"

#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{

/** A GeoPackage or GeoJSON file with a polygon for each segment, and its measures as attributes. */
class PolygonOutput
{
public:
  /** Picks the format and declares the file. Refuses in a build without GDAL. */
  PolygonOutput(std::filesystem::path path, OutputFiles & files);

  /** Refuses a volume, and notes where the coordinates are not exactly the image's. */
  void
  CheckGeometry(const Geometry & geometry, Notes & notes) const;

  /** It takes slabs of uint32 labels. It refuses outlines that need more than `memoryBytes`. */
  std::unique_ptr<ImageWriter>
  Create(const Geometry & geometry, const Table & table, std::uint64_t memoryBytes) const;

private:
  std::filesystem::path m_Path;
  bool                  m_IsGeoJson;
  OutputFiles &         m_Files;
};

} // namespace cudaseg::app
