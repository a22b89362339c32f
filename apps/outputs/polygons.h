// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "common/output_files.h"
#include "image/image.h"

#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{

struct PolygonOptions
{
  std::filesystem::path path; /**< Empty if no polygons are asked for. */
  bool                  smooths = false;
};

/** Calls `visit` with each slab of a 2D image's labels, in order. */
using LabelSweep = std::function<void(const std::function<void(const Image & labels)> & visit)>;

/** A GeoPackage or GeoJSON file with a feature for each label, and its measures as attributes. */
class PolygonOutput
{
public:
  /** Picks the format and declares the file. Refuses in a build without GDAL. */
  PolygonOutput(const PolygonOptions & options, OutputFiles & files);

  /** Refuses a volume, and notes where the coordinates are not exactly the image's. */
  void
  CheckGeometry(const Geometry & geometry, Notes & notes) const;

  /** It sweeps over the labels twice if they may have several parts, and otherwise once. It refuses outlines that need
   * more than `memoryBytes`. */
  void
  Write(const Geometry &   geometry,
        const Table &      table,
        const LabelSweep & sweep,
        bool               hasParts,
        std::uint64_t      memoryBytes) const;

private:
  std::filesystem::path m_Path;
  bool                  m_Smooths;
  bool                  m_IsGeoJson;
  OutputFiles &         m_Files;
};

} // namespace cudaseg::app
