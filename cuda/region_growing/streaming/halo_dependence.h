// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "region_growing/rounds/rounds.h"

/** Which segments of a strip might be different in the whole image, for either back end.
 *
 * Doubt starts at the strip's cut edges. In a round, a doubtful segment's neighbours may choose differently. That can
 * change the fate of those who chose one of them, or under the best-fit rule of any two steps on that have an open
 * pair; and of those that one of all these could join unasked. A merged segment is doubtful if a part is. All the
 * others are exactly as in the whole image.
 */
namespace cudaseg::region_growing
{
inline constexpr uint8_t Independent = 0;
inline constexpr uint8_t Dependent = 1;  ///< In a round, each step on from there adds 1.
inline constexpr uint8_t Enclosed = 255; ///< Dependent, as are all its neighbours.

/** Whether a node's fate in this round can depend on a neighbour whose mark is `mark`. */
CUDASEG_HD inline bool
DependsOn(const Round & round, uint32_t node, uint32_t neighbour, uint8_t mark)
{
  if (mark == Dependent)
  {
    return true;
  }
  const uint32_t best = round.choices[node].Best();
  const bool     dwarfs = round.graph[node].area >= DwarfingRatio * round.graph[neighbour].area;
  return best != None && (dwarfs || (round.bestFit != 0 ? mark < 4 : best == neighbour));
}

/** Passes mark one step on from the nodes that have the value `from`. Two threads may mark one node, with one value.
 */
template <typename TExecutor>
void
SpreadHaloDependence(TExecutor executor, const Round & round, uint8_t * haloDependence, int64_t nodes, uint8_t from)
{
  ForEach(executor, "growing: spread halo dependence", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    if (Atomic<TExecutor>::Load(haloDependence + i) != from)
    {
      return;
    }
    const auto node = static_cast<uint32_t>(i);
    round.graph.ForEachEdge(node, [&](const Edge & edge) {
      if (DependsOn(round, edge.to, node, from) && Atomic<TExecutor>::Load(haloDependence + edge.to) == Independent)
      {
        Atomic<TExecutor>::Store(haloDependence + edge.to, static_cast<uint8_t>(from + 1));
      }
    });
  });
}

/** Marks all whose fate in the coming round is in mark. */
template <typename TExecutor>
void
AdvanceHaloDependence(TExecutor executor, const Round & round, uint8_t * haloDependence, int64_t nodes)
{
  for (int from = Dependent; from <= (round.bestFit != 0 ? 4 : 2); ++from)
  {
    SpreadHaloDependence(executor, round, haloDependence, nodes, static_cast<uint8_t>(from));
  }
  ForEach(executor, "growing: settle halo dependence", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    const uint8_t mark = haloDependence[i];
    haloDependence[i] =
      mark == Independent ? Independent : (mark == Dependent || mark == Enclosed ? Enclosed : Dependent);
  });
}

/** For a part that has gone into `root`. */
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
