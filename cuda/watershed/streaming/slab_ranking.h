// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/streaming/slab_graph.h"

/** Merging down to a number of regions needs the extinction value of every pass. They are found here without the whole
 * graph, and with the same arithmetic as in memory. docs/internals/proofs.md has the argument. */
namespace cudaseg::watershed
{
/** A pass of the volume's minimum spanning forest. The least are merged over first. */
struct RankedPass
{
  double   extinction;
  uint64_t number; ///< Passes are numbered from 0 through the slabs' parts.
  Pass     pass;   ///< With the volume's numbers of its basins.

  bool
  operator>(const RankedPass & other) const
  {
    return extinction > other.extinction || (extinction == other.extinction && other.pass < pass);
  }
};

/** Calls `visit` for each pass of the forest that lies between two regions, in no stated order. `regionsOf` gives the
 * region of each of a slab's basins. It holds the regions of one slab, or of three seams, and the rest is in scratch.
 */
void
RankPassesInSlabs(Context &                                             context,
                  const SlabGraphStore &                                parts,
                  const std::function<std::vector<uint64_t>(int64_t)> & regionsOf,
                  Rank                                                  rank,
                  const std::string &                                   scratchDirectory,
                  const std::function<void(const RankedPass &)> &       visit);
} // namespace cudaseg::watershed
