// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/watershed/watershed.h"
#include "primitives/order_key.h"
#include "watershed/merging/regions.h"

/** Merging and markers both work on the graph of the basins, which is built after the descent. */
namespace cudaseg::watershed
{
/** The most memory that the graph and its tables take for a basin. */
inline constexpr uint64_t GraphBytesPerBasin = 124;

/** Of the `bytes` that a graph may take, what it does not need. Half of that may go to a longer list of passes, and
 * half to the blocks that the pool keeps for later. */
inline uint64_t
SpareGraphBytes(uint64_t nodes, uint64_t bytes)
{
  return bytes - std::min(bytes, nodes * GraphBytesPerBasin);
}

/** The minimum spanning forest of the basins, in a context's memory. Water only ever leaves a region over its lowest
 * pass, which is in that forest, so no other pass is kept. Ids run from 1, and 0 stands for the masked voxels. */
struct Forest
{
  Pass *  passes; ///< There is an entry for each id, in no order. Those that are left over are NoPass.
  int64_t nodes;
};

/** Sorts passes on the host, lowest first, and returns how many come before the first NoPass. */
size_t
SortPasses(Pass * passes, size_t count);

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
