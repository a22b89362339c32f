// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/image_source.h"
#include "measure/contact_sums.h"
#include "measure/label_sums.h"
#include "segmenter/table_builder.h"

// The tables of `measure` and `contacts`. docs/filters/measure.md describes their columns.
namespace cudaseg::measure
{
/** A label's number of pixels and its box. Without pixels the box is all zeros. */
inline RegionRow
RegionOf(uint64_t label, const PositionSums & sums)
{
  const auto lowest = [&](int axis) { return sums.pixels > 0 ? ~sums.lowestComplement[axis] : 0; };
  return { label,
           sums.pixels,
           { { { lowest(0), lowest(1), lowest(2) }, { sums.highest[0], sums.highest[1], sums.highest[2] } } } };
}

inline Vector3
CentroidOf(const PositionSums & sums, const Placement & placement)
{
  const auto mean = [&](int axis) {
    return static_cast<double>(sums.indices[axis]) / static_cast<double>(sums.pixels);
  };
  return placement.Position({ mean(0), mean(1), mean(2) });
}

/** The sums must have the shape, in the dimension of the placement. Nothing can be added to them afterwards. */
Table
TableOfLabels(const std::shared_ptr<LabelSums> & sums, const Placement & placement);

Table
TableOfContacts(const std::shared_ptr<ContactSums> & sums, const Placement & placement);
} // namespace cudaseg::measure
