// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/watershed/watershed.h"
#include "primitives/order_key.h"
#include "watershed/merging/regions.h"

/** Merging and markers both work on the graph of the basins, which is built after the descent. */
namespace cudaseg::watershed
{
/** The basins and their lowest passes, in host memory. Ids run from 1, and 0 stands for the masked voxels.
 *
 * Water only ever leaves a region over its lowest pass, which is in the minimum spanning forest. So the graph keeps
 * just that, and drops the other passes whenever its list is full. */
class BasinGraph
{
public:
  /** The most memory that the graph and its tables take for a basin. */
  static constexpr uint64_t BytesPerBasin = 72;

  /** If `bytes` is more than the graph needs, the rest goes to a longer list of passes, which is pruned less often. */
  BasinGraph(uint64_t basins, uint64_t bytes);

  /** Adds passes. They may come in any order, and may repeat. */
  void
  Add(const Pass * first, int64_t count);

  void
  Finish();

  std::vector<BasinMeasures> measures;
  std::vector<Pass>          passes; ///< After Finish, those of the minimum spanning forest, lowest first.

private:
  void
  KeepForest();

  size_t m_Capacity;
};

/** Throws unless the ids of so many basins fit the halves of a Pass. */
void
RequireBasinsFitPasses(uint64_t basins);

/** Throws GraphTooLarge if the graph needs more than `bytes`. */
void
RequireGraphFits(uint64_t basins, uint64_t bytes);

/** Replaces each value by its rank among the distinct values, and returns those in rising order. */
std::vector<uint64_t>
ReplaceByRanks(uint64_t * values, size_t count);
} // namespace cudaseg::watershed
