// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "runtime/scratch_stores.h"
#include "watershed/merging/regions.h"

namespace cudaseg::watershed
{
/** Spreads values, as streaming/spreading.h defines it, over a graph of which only one slab's part is in memory.
 *
 * A node that two slabs share must be in all the slabs between them. One that the next slab has too is called open. A
 * sweep upwards hands on the values of the open nodes and the lowest paths between them, and a sweep downwards brings
 * back their final values. */
class SlabSpread
{
public:
  struct Part
  {
    std::vector<uint64_t> nodes;  ///< Their numbers in the whole graph, in rising order.
    std::vector<uint64_t> values; ///< One for each node.
    std::vector<Pass>     passes; ///< Between positions in `nodes`, lowest first.
  };

  SlabSpread(const std::string & scratchDirectory, int64_t slabs, int64_t mostNodes);

  /** Call this for each slab, in rising order. `next` is sorted, and has the nodes that the next slab shares. */
  void
  Add(Part part, const std::vector<uint64_t> & next);

  void
  Finish(Context & context);

  /** The value of each of a slab's nodes, after Finish. */
  std::vector<uint64_t>
  Values(int64_t slab) const
  {
    return m_Values.Get(slab);
  }

private:
  int64_t             m_Slabs = 0;
  Part                m_Carried; ///< The open nodes of the last slab.
  ListStore<uint64_t> m_Values;
  ListStore<Pass>     m_Links;
  ListStore<uint32_t> m_Shared; ///< For each slab, the positions of the nodes that it shares below, and then above.
};

/** The positions in a sorted list of those of its items that are also in another. */
std::vector<uint32_t>
SharedPositions(const std::vector<uint64_t> & list, const std::vector<uint64_t> & other);
} // namespace cudaseg::watershed
