// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/columns/vectors.h"
#include "measure/contact_sums.h"
#include "measure/label_sums.h"
#include "segmenter/table_builder.h"

// The tables of `measure` and `contacts`. docs/filters/measure.md describes their columns.
namespace cudaseg::measure
{
/** A label without pixels gets a box of zeros, and no centroid. */
inline void
Describe(uint64_t label, const PositionSums & sums, RegionRow & row)
{
  row.label = label;
  row.pixels = sums.pixels;
  int axis = 0;
  for (const auto coordinate : { &Voxel::x, &Voxel::y, &Voxel::z })
  {
    row.box[0].*coordinate = sums.pixels > 0 ? ~sums.lowestComplement[axis] : 0;
    row.box[1].*coordinate = sums.highest[axis];
    row.centre[axis] = static_cast<double>(sums.indices[axis]) / static_cast<double>(sums.pixels);
    ++axis;
  }
}

/** For rows that are RegionRows. */
template <typename TRow>
void
AddCentroidColumns(TableBuilder<TRow> & table, const Placement & placement)
{
  for (const int c : { 0, 1, 2 })
  {
    const Vector3 steps{ StepAlong(placement, 0)[c], StepAlong(placement, 1)[c], StepAlong(placement, 2)[c] };
    table.Add(Message("centroid_", "xyz"[c]), [steps, origin = placement.origin[c]](const TRow & row) {
      return origin + steps[0] * row.centre[0] + steps[1] * row.centre[1] + steps[2] * row.centre[2];
    });
  }
}

/** The sums must have the shape, in the dimension of the placement. Nothing can be added to them afterwards.
 * `differences` are pairs of bands, from 1. */
Table
TableOfLabels(const std::shared_ptr<LabelSums> & sums,
              const Placement &                  placement,
              const std::vector<unsigned> &      differences);

Table
TableOfContacts(const std::shared_ptr<ContactSums> & sums, const Placement & placement, const Shape & shape);
} // namespace cudaseg::measure
