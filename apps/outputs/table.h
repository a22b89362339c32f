// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/image.h"

#include <limits>

namespace cudaseg::app
{

/** Sums over one label's voxels, in indices. */
struct LabelMeasures
{
  static constexpr std::uint32_t None = std::numeric_limits<std::uint32_t>::max();

  std::uint64_t                voxels = 0;
  std::array<std::uint64_t, 3> indexSum{};
  double                       valueSum = 0;
  std::array<std::uint32_t, 3> lowest{ None, None, None };
  std::array<std::uint32_t, 3> highest{};
};

/** Measures labels 1 .. count over a one-band image. Sums run in raster order, so threads cannot change them. */
std::vector<LabelMeasures>
MeasureLabels(const Image & labels, std::uint64_t count, const Image & values);

/** Writes CSV with a row for each label. */
void
WriteTable(const std::vector<LabelMeasures> & measures, const Geometry & geometry, const OutputFile & file);

} // namespace cudaseg::app
