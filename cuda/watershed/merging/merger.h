// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/merging/basin_graph.h"

/** Merging decides which label each basin gets. Think of water that rises evenly in all the basins. A lake is a set of
 * basins that it has joined so far, and each pass of the forest is where two lakes meet. */
namespace cudaseg::watershed
{
/** Says where a lake is shallow. The level is added in the relief's own type, as ITK does. */
class ShallowRule
{
public:
  ShallowRule(double level, ElementType heights)
    : m_IsSingle(heights == ElementType::Of<float>())
    , m_Level(Rounded(level))
  {}

  /** The height of the highest pass at which a lake with this floor is shallow. */
  CUDASEG_HD uint64_t
  Brim(uint64_t floor) const
  {
    const double brim = Rounded(ValueOfKey(floor) + m_Level);
    return brim == brim ? OrderKey(brim) : NoHeight; // NOLINT(misc-redundant-expression): opposite infinities give NaN
  }

private:
  CUDASEG_HD double
  Rounded(double value) const
  {
    return m_IsSingle ? static_cast<float>(value) : value;
  }

  bool   m_IsSingle;
  double m_Level;
};

/** The basins and their forest on the host. */
struct SortedGraph
{
  const BasinMeasures * measures; ///< For each id.
  size_t                nodes;
  const Pass *          forest; ///< Lowest first.
  size_t                passes;
};

/** Applies the labelling's minimum size and then its number of regions. Both depend on the order in which the lakes
 * meet, so one thread takes the passes in turn. `labels` has the region of each id, before and after. Regions are
 * numbered in the order of their first basins, and the result is their number. */
uint64_t
MergeInOrder(const SortedGraph & graph, const Labelling & labelling, uint64_t * labels);

/** Throws for a level that is negative or NaN, and for merging together with markers. */
void
CheckLabelling(const Labelling & labelling, bool hasMarkers);
} // namespace cudaseg::watershed
