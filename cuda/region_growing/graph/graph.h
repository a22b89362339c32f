// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"
#include "region_growing/graph/heterogeneity.h"

#include <type_traits>

/** The graph on which region growing works. Each segment is a node, and each pair of neighbouring segments is an edge.
 * Nodes are in raster order of their first pixels. A merged segment keeps the first of its parts' nodes, which stays
 * live, and the others are dead. */
namespace cudaseg::region_growing
{
inline constexpr uint32_t None = 0x7fffffff;

/** The bit above a node's number, or above a length. Each field that has it says what it means. */
inline constexpr uint32_t Flag = 1U << 31;

struct alignas(16) Edge
{
  uint32_t
    a; ///< The earlier node. The Flag on one end says that the other dwarfs it, and on both that the edge is stale.
  uint32_t b;
  /** The length of the shared border, in pixel edges, or 0 if the edge has been added to another. The Flag says that
   * both ends lie in one given segment. */
  uint32_t length;
  float    cost; ///< As Phase::Rate gives it.

  CUDASEG_HD uint32_t
  A() const
  {
    return a & None;
  }
  CUDASEG_HD uint32_t
  B() const
  {
    return b & None;
  }

  CUDASEG_HD uint64_t
  Ends() const
  {
    return uint64_t{ b } << 32 | a;
  }

  /** Whether an end has changed since the edge was weighed. */
  CUDASEG_HD bool
  IsStale() const
  {
    return (a & b & Flag) != 0;
  }
};

/** A stretch of the array of edges, which shrinks as its edges vanish. Edges never move to another tile. */
struct alignas(8) Tile
{
  /** A box of 256 pixels has up to 768, and a tile of a joined graph has those of less than two boxes. */
  static constexpr int64_t MostEdges = 1536;

  uint32_t first;
  uint32_t count;
};

/** A record without moments, for a known number of bands. A GPU copies it in a few wide loads and stores. */
template <int TBands>
struct alignas(16) WholeRecord
{
  Segment head;
  double  sums[2 * TBands + 1];
};

struct Graph
{
  Model    model;
  double * records;
  Edge *   edges;
  Tile *   tiles;
  /** For a live node this is itself, with the Flag while its edges are out of date. For a dead one it leads to the node
   * that absorbed it, and for a pixel that is left out it is None. */
  uint32_t * parents;

  const uint32_t * firstPixels; ///< Null if the nodes are consecutive pixels from `firstPixel`.
  uint32_t         firstPixel;

  CUDASEG_HD Segment &
  operator[](uint32_t node) const
  {
    return *reinterpret_cast<Segment *>(records + node * model.RecordDoubles());
  }

  /** The model, with what WithBands has found out as constants that the compiler can use. */
  template <int TBands>
  CUDASEG_HD Model
  KnownModel() const
  {
    Model known = model;
    known.bands = TBands != 0 ? TBands : model.bands;
    known.moments = TBands != 0 ? int16_t{} : model.moments;
    return known;
  }

  /** Calls `use(segment)` with a node's record, or on a GPU with a copy, which is written back if `VChanges`. */
  template <typename TExecutor, int TBands, bool VChanges, typename TUse>
  CUDASEG_HD void
  WithRecord(uint32_t node, const TUse & use) const
  {
    if constexpr (std::is_same_v<TExecutor, Gpu> && TBands != 0)
    {
      WholeRecord<TBands> & stored = reinterpret_cast<WholeRecord<TBands> *>(records)[node];
      WholeRecord<TBands>   copy = stored;
      use(copy.head);
      if constexpr (VChanges)
      {
        stored = copy;
      }
    }
    else
    {
      use((*this)[node]);
    }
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
};

/** Calls `function` with the number of bands as a constant, or with 0 for moments and for the unusual numbers. */
template <typename TFunction>
void
WithBands(const Model & model, const TFunction & function)
{
  switch (model.moments == 0 ? model.bands : 0)
  {
    case 1:
      return function(std::integral_constant<int, 1>{});
    case 3:
      return function(std::integral_constant<int, 3>{});
    case 4:
      return function(std::integral_constant<int, 4>{});
    default:
      return function(std::integral_constant<int, 0>{});
  }
}

/** A hash table that finds the first of several items with one key, which is a pair of numbers. A slot holds only an
 * item's index, and is cleared again by that item, so that the table never has to be swept. */
struct FirstItems
{
  static constexpr uint32_t Empty = ~0U;

  uint32_t * slots;
  uint32_t   size; ///< It is more than the number of items.
  /** A key starts at its sum times this, over 2^30. Neighbours in the image then have their slots close together. */
  uint32_t scale;

  CUDASEG_HD uint32_t
  Start(uint32_t first, uint32_t second) const
  {
    return static_cast<uint32_t>((uint64_t{ first } + second) * scale >> 30);
  }

  /** Returns the item that was the first with this key, and sets `slot` to its place. */
  template <typename TExecutor, typename THasKey>
  CUDASEG_HD uint32_t
  Find(uint32_t first, uint32_t second, uint32_t item, const THasKey & hasKey, uint32_t & slot) const
  {
    constexpr int NearProbes = 3; // Where the slots are crowded, a key moves on to a random place.
    slot = Start(first, second);
    for (int probe = 1;; ++probe)
    {
      uint32_t owner = Atomic<TExecutor>::Load(slots + slot);
      owner = owner == Empty ? Atomic<TExecutor>::CompareAndSwap(slots + slot, Empty, item) : owner;
      if (owner == Empty || hasKey(owner))
      {
        return owner == Empty ? item : owner;
      }
      const uint32_t hash = ((first * 0x9e3779b9U + second) * 0x85ebca6bU + probe) * 0x9e3779b9U;
      slot = probe % NearProbes != 0 ? (slot + 1 < size ? slot + 1 : 0)
                                     : static_cast<uint32_t>(uint64_t{ hash } * size >> 32);
    }
  }
};
} // namespace cudaseg::region_growing
