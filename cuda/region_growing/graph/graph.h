// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"
#include "region_growing/graph/heterogeneity.h"

/** The graph on which region growing works. Each segment is a node, and neighbouring segments have an edge each way.
 * Nodes are in raster order of their first pixels. A merged segment keeps the first of its parts' nodes, which stays
 * live, and the others are dead. */
namespace cudaseg::region_growing
{
inline constexpr uint32_t None = 0x7fffffff;

/** An edge from a segment to one of its neighbours. */
struct alignas(8) Edge
{
  static constexpr uint32_t Inside = 1U << 31; ///< A flag in `length`: both ends lie in one given segment.

  uint32_t to;
  uint32_t length; ///< The length of the shared border, in pixel edges. An empty slot is all 0.

  CUDASEG_HD void
  Add(uint32_t more)
  {
    length = (length + (more & ~Inside)) | (more & Inside);
  }
};

/** Scratch memory for the hash tables with which Tidy handles nodes of many edges. A pass uses each slot once. */
struct Arena
{
  Edge *     slots;
  uint64_t   capacity;
  uint64_t * used;
};

/** A node's edges lie in a chain of blocks that starts with the block of its own number. A merged segment has the
 * blocks of its parts, which are always enough, so nothing is allocated while segments grow. */
struct Graph
{
  Model      model;
  double *   records;
  Edge *     slots;
  uint32_t * nextBlocks;
  uint32_t * parents; ///< For a live node this is itself, and otherwise the node that absorbed it.

  const uint32_t * firstPixels; ///< Null if the nodes are consecutive pixels from `firstPixel`.
  uint32_t         firstPixel;
  uint32_t         blockSlots;

  CUDASEG_HD Segment &
  operator[](uint32_t node) const
  {
    return *reinterpret_cast<Segment *>(records + node * model.RecordDoubles());
  }

  CUDASEG_HD uint32_t
  FirstPixel(uint32_t node) const
  {
    return firstPixels != nullptr ? firstPixels[node] : firstPixel + node;
  }

  /** The hash that breaks ties between pairs. Every step is invertible, so no two pairs have the same hash. */
  CUDASEG_HD uint64_t
  PairHash(uint32_t a, uint32_t b) const
  {
    uint64_t hash = uint64_t{ FirstPixel(a < b ? a : b) } << 32 | FirstPixel(a < b ? b : a);
    for (int step = 0; step < 2; ++step)
    {
      hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash ^ hash >> 32;
  }

  CUDASEG_HD Edge *
  Block(uint32_t block) const
  {
    return slots + uint64_t{ block } * blockSlots;
  }

  template <typename TVisit>
  CUDASEG_HD void
  ForEachEdge(uint32_t node, const TVisit & visit) const
  {
    for (uint32_t block = node; block != None; block = nextBlocks[block])
    {
      const Edge * edges = Block(block);
      for (uint32_t k = 0; k < blockSlots && edges[k].length != 0; ++k)
      {
        visit(edges[k]);
      }
    }
  }

  /** Like ForEachEdge, but also visits the empty slots, which saves a branch. */
  template <typename TVisit>
  CUDASEG_HD void
  ForEachSlot(uint32_t node, const TVisit & visit) const
  {
    for (uint32_t block = node; block != None; block = nextBlocks[block])
    {
      Edge * edges = Block(block);
      for (uint32_t k = 0, slotsInBlock = blockSlots; k < slotsInBlock; ++k)
      {
        visit(edges[k]);
      }
    }
  }

  /** Gives `node` the blocks of `part`. */
  CUDASEG_HD void
  Splice(uint32_t node, uint32_t part) const
  {
    uint32_t last = part;
    while (nextBlocks[last] != None)
    {
      last = nextBlocks[last];
    }
    nextBlocks[last] = nextBlocks[node];
    nextBlocks[node] = part;
  }

  /** Replaces a node's edges by as many or fewer, and drops the blocks that are left over. An empty slot follows
   * `edges`. */
  CUDASEG_HD void
  Rewrite(uint32_t node, const Edge * edges, uint32_t count) const
  {
    uint32_t block = node;
    for (uint32_t done = 0;; block = nextBlocks[block])
    {
      Edge * target = Block(block);
      for (uint32_t k = 0; k < blockSlots; ++k, ++done)
      {
        target[k] = edges[done < count ? done : count];
      }
      if (done >= count)
      {
        break;
      }
    }
    nextBlocks[block] = None;
  }
};

/** Brings a node's edges up to date after merges, which is called tidying. It redirects each edge to the node that
 * absorbed its end, combines edges with the same end, and takes edges that now end in the node itself off its
 * perimeter. Returns 0 on success. If the arena is full, it changes nothing and returns the number of slots that it
 * needs. */
template <typename TExecutor>
CUDASEG_HD uint64_t
Tidy(const Graph & graph, uint32_t node, const Arena & arena)
{
  constexpr uint32_t few = 32;
  Edge               local[few + 1];
  Edge *             edges = local;
  uint32_t           count = 0;
  uint32_t           inner = 0;
  uint64_t           total = 0;
  uint64_t           seen = 0; // Each end sets one hashed bit. An edge searches for a duplicate only if its bit is set.
  graph.ForEachSlot(node, [&](Edge edge) {
    edge.to = graph.parents[edge.to];
    const uint64_t kept = (edge.length != 0) & (edge.to != node) & (count < few);
    const uint64_t bit = kept << (edge.to * 0x9e3779b9U >> 26);
    total += edge.length != 0 ? 1 : 0;
    inner += edge.to == node ? edge.length & ~Edge::Inside : 0;
    local[count] = edge;
    uint32_t at = count;
    if ((seen & bit) != 0)
    {
      for (at = 0; local[at].to != edge.to;)
      {
        ++at;
      }
      local[at].Add(edge.length);
      local[count] = edge;
    }
    seen |= bit;
    count += static_cast<uint32_t>(kept) & (at == count);
  });

  if (count == few)
  {
    const uint64_t size = total + total / 2;
    const uint64_t first = Atomic<TExecutor>::Add(arena.used, size);
    if (first + size > arena.capacity)
    {
      return size;
    }
    edges = arena.slots + first;
    for (uint64_t k = 0; k < size; ++k)
    {
      edges[k] = { node, 0 };
    }
    graph.ForEachEdge(node, [&](const Edge & edge) {
      const uint32_t to = graph.parents[edge.to];
      uint64_t       at = (to * 0x9e3779b9U) * size >> 32;
      while (edges[at].to != to && edges[at].to != node)
      {
        at = at + 1 < size ? at + 1 : 0;
      }
      if (to != node)
      {
        edges[at].to = to;
        edges[at].Add(edge.length);
      }
    });
    count = 0;
    for (uint64_t k = 0; k < size; ++k)
    {
      edges[count] = edges[k];
      count += edges[k].length != 0 ? 1 : 0;
    }
  }
  edges[count] = { 0, 0 };
  graph.Rewrite(node, edges, count);
  if (inner != 0)
  {
    graph[node].perimeter -= inner;
  }
  return 0;
}
} // namespace cudaseg::region_growing
