// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/order_key.h"
#include "cudaseg/watershed/watershed.h"

#include <vector>

/** Merging comes after the descent. It works on the graph of basins alone, and decides which label each basin gets. */
namespace cudaseg::watershed
{
/** The place where water overflows from one basin to another. Passes are ordered by height and then by their basins. */
struct alignas(16) Pass
{
  uint64_t basins; ///< The two ids, with the smaller in the upper half.
  uint64_t height; ///< An OrderKey.
};

struct BasinMeasures
{
  uint64_t floor; ///< The OrderKey of the basin's lowest value.
  uint64_t voxels;
};

/** The labels of the basins, by id. */
struct BasinLabels
{
  std::vector<uint64_t> labels;
  LabelCount            count;
};

/** The basins and their lowest passes, in host memory. Ids run from 1 over the minima and then the marker values.
 *
 * A region only ever joins over its lowest pass, which is in the minimum spanning forest. So the graph keeps just that,
 * and drops the other passes whenever its list is full. */
class BasinGraph
{
public:
  /** The most memory that the graph and its tables take for a basin. */
  static constexpr uint64_t BytesPerBasin = 72;

  /** If `bytes` is more than the graph needs, the rest goes to a longer list of passes, which is pruned less often. */
  BasinGraph(uint64_t minima, const std::vector<uint64_t> & markerValues, ElementType heights, uint64_t bytes);

  std::vector<BasinMeasures> &
  Measures()
  {
    return m_Measures;
  }

  /** After Finish, these are the passes of the minimum spanning forest, lowest first. */
  const std::vector<Pass> &
  Passes() const
  {
    return m_Passes;
  }

  /** Adds passes. They may come in any order, and may repeat. */
  void
  Add(const Pass * passes, int64_t count);

  void
  Finish();

  /** Merges basins as the labelling says. Regions are numbered in the order of their first basins. */
  BasinLabels
  Merge(const Labelling & labelling) const;

  /** Joins regions over rising passes, unless both have a marker. What no marker reaches is 0. */
  BasinLabels
  Flood(const std::vector<uint64_t> & markerValues) const;

private:
  void
  KeepForest();

  std::vector<BasinMeasures> m_Measures;
  std::vector<Pass>          m_Passes;
  size_t                     m_Capacity;
  bool                       m_SinglePrecision;
};

/** Throws GraphTooLarge if the graph needs more than `bytes`. */
void
RequireGraphFits(uint64_t basins, uint64_t bytes);

/** Throws for a level that is negative or NaN, and for merging together with markers. */
void
CheckLabelling(const Labelling & labelling, bool hasMarkers);
} // namespace cudaseg::watershed
