// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"
#include "cudaseg/segmenter/table.h"

#include <string_view>

namespace cudaseg
{
/** Prints a table of nuclei as GeoJSON that QuPath imports. Each is a detection, with its outline in pixels, cut to the
 * image, and with its other columns as measurements. The text is Start, a feature for each row, and End. */
class NucleusGeoJson
{
public:
  static constexpr std::string_view Start = R"({"type":"FeatureCollection","features":[)";
  static constexpr std::string_view End = "\n]}\n";

  NucleusGeoJson(Table nuclei, const Shape & image);

  /** Appends the feature for a row of a batch of the table. Several threads may call it at once. */
  void
  AppendFeature(std::string & text, const Table::Batch & batch, size_t row) const;

  /** Gives the whole text to `write`, in parts. */
  void
  Write(const std::function<void(std::string_view)> & write) const;

private:
  Table  m_Table;
  Shape  m_Shape;
  size_t m_Outline; ///< The positions of two columns.
  size_t m_Pixels;
};
} // namespace cudaseg
