// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "region_growing/rounds/passes.h"

/** Tracks which segments of a strip might be different in the whole image, because they depend on pixels beyond the
 * strip's halo (its margins).
 *
 * The pixels on the strip's cut edges start as dependent. Before each round, the mark spreads to every segment whose
 * merge in that round a dependent one could change. A merged segment is dependent if any of its parts is. All other
 * segments are exactly as in the whole image, as docs/internals/proofs.md shows under "Streamed region growing". */
namespace cudaseg::region_growing
{
inline constexpr uint8_t Independent = 0;
inline constexpr uint8_t Dependent = 1; ///< While the marks spread, each step away from such a node adds 1.

/** Whether a node's merge in this round can depend on a neighbour that has this mark. */
CUDASEG_HD inline bool
DependsOn(const Round & round, uint32_t node, uint32_t neighbour, uint8_t mark)
{
  if (mark == Dependent)
  {
    return true;
  }
  const uint32_t best = round.Best(node);
  const bool     dwarfs = round.graph[node].area >= DwarfingRatio * round.graph[neighbour].area;
  return best != None && (dwarfs || (round.bestFit != 0 ? mark < 4 : best == neighbour));
}

/** Marks the nodes that depend on one with the mark `from`. Two threads may mark one node, but with the same value. */
template <typename TExecutor>
void
SpreadHaloDependence(TExecutor             executor,
                     const Round &         round,
                     const TileSelection & tiles,
                     uint8_t *             marks,
                     uint8_t               from)
{
  const auto spreads = [=] CUDASEG_LAMBDA(const Edge & edge) {
    const uint8_t a = Atomic<TExecutor>::Load(marks + edge.A());
    const uint8_t b = Atomic<TExecutor>::Load(marks + edge.B());
    return IsAlive{}(edge) & ((a == Independent) | (b == Independent)) & (a + b == from);
  };
  ForEachEdge(executor,
              "growing: spread halo dependence",
              round.graph,
              tiles,
              {},
              spreads,
              [=] CUDASEG_LAMBDA(const Edge & edge, Appender<TExecutor> &) {
                const uint32_t marked = Atomic<TExecutor>::Load(marks + edge.A()) == from ? edge.A() : edge.B();
                if (const uint32_t node = edge.A() ^ edge.B() ^ marked; DependsOn(round, node, marked, from))
                {
                  Atomic<TExecutor>::Store(marks + node, static_cast<uint8_t>(from + 1));
                }
              });
}

/** Marks as dependent every node whose merge in the coming round might be different in the whole image. */
template <typename TExecutor>
void
AdvanceHaloDependence(TExecutor             executor,
                      const Round &         round,
                      const TileSelection & tiles,
                      uint8_t *             haloDependence,
                      int64_t               nodes)
{
  for (int from = Dependent; from <= (round.bestFit != 0 ? 4 : 2); ++from)
  {
    SpreadHaloDependence(executor, round, tiles, haloDependence, static_cast<uint8_t>(from));
  }
  ForEach(executor, "growing: settle halo dependence", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    haloDependence[i] = haloDependence[i] == Independent ? Independent : Dependent;
  });
}

/** Makes `root` dependent if it or the `part` that it has just absorbed had any mark. */
CUDASEG_HD inline void
InheritHaloDependence(uint8_t * haloDependence, uint32_t root, uint32_t part)
{
  if (haloDependence != nullptr && (haloDependence[root] | haloDependence[part]) != Independent)
  {
    haloDependence[root] = Dependent;
    haloDependence[part] = Independent;
  }
}
} // namespace cudaseg::region_growing
