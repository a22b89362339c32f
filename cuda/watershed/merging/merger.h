// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/merging/basin_graph.h"

/** Merging decides which label each basin gets. Think of water that rises evenly in all the basins. A lake is a set of
 * basins that it has joined so far, and each pass of the forest is where two lakes meet. */
namespace cudaseg::watershed
{
/** The labels of the basins, by id. */
struct BasinLabels
{
  std::vector<uint64_t> labels;
  LabelCount            count;
};

/** Whether a lake is shallow at the height of a pass. The level is added in the relief's own type, as ITK does. */
class ShallowRule
{
public:
  ShallowRule(double level, ElementType heights)
    : m_IsSingle(heights == ElementType::Of<float>())
    , m_Level(Rounded(level))
  {}

  bool
  operator()(uint64_t floor, uint64_t height) const
  {
    return !(Rounded(ValueOfKey(floor) + m_Level) < ValueOfKey(height));
  }

private:
  double
  Rounded(double value) const
  {
    return m_IsSingle ? static_cast<float>(value) : value;
  }

  bool   m_IsSingle;
  double m_Level;
};

/** Merges basins as the labelling says, given their minimum spanning forest with its lowest pass first. Regions are
 * numbered in the order of their first basins. */
BasinLabels
MergeBasins(const std::vector<BasinMeasures> & measures,
            const std::vector<Pass> &          forest,
            const Labelling &                  labelling,
            ElementType                        heights);

/** Throws for a level that is negative or NaN, and for merging together with markers. */
void
CheckLabelling(const Labelling & labelling, bool hasMarkers);
} // namespace cudaseg::watershed
