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
inline constexpr uint8_t Certain = 0;
inline constexpr uint8_t Doubtful = 1; ///< In a round, each step on from there adds 1.
inline constexpr uint8_t Spent = 255;  ///< Doubtful, as are all its neighbours.

/** Whether a node's fate in this round can depend on a neighbour whose doubt is `doubt`. */
CUDASEG_HD inline bool
DependsOn(const Round & round, uint32_t node, uint32_t neighbour, uint8_t doubt)
{
  if (doubt == Doubtful)
  {
    return true;
  }
  const uint32_t best = round.choices[node].Best();
  const bool     dwarfs = round.graph[node].area >= Dwarfing * round.graph[neighbour].area;
  return best != None && (dwarfs || (round.bestFit != 0 ? doubt < 4 : best == neighbour));
}

/** Passes doubt one step on from the nodes that have the value `from`. Two threads may mark one node, with one value.
 */
template <typename TExecutor>
void
SpreadDoubt(TExecutor executor, const Round & round, uint8_t * doubts, int64_t nodes, uint8_t from)
{
  ForEach(executor, "growing: spread doubt", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    if (Atomic<TExecutor>::Load(doubts + i) != from)
    {
      return;
    }
    const auto node = static_cast<uint32_t>(i);
    round.graph.ForEachEdge(node, [&](const Edge & edge) {
      if (DependsOn(round, edge.to, node, from) && Atomic<TExecutor>::Load(doubts + edge.to) == Certain)
      {
        Atomic<TExecutor>::Store(doubts + edge.to, static_cast<uint8_t>(from + 1));
      }
    });
  });
}

/** Marks all whose fate in the coming round is in doubt. */
template <typename TExecutor>
void
AdvanceDoubt(TExecutor executor, const Round & round, uint8_t * doubts, int64_t nodes)
{
  for (int from = Doubtful; from <= (round.bestFit != 0 ? 4 : 2); ++from)
  {
    SpreadDoubt(executor, round, doubts, nodes, static_cast<uint8_t>(from));
  }
  ForEach(executor, "growing: settle doubt", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    const uint8_t doubt = doubts[i];
    doubts[i] = doubt == Certain ? Certain : (doubt == Doubtful || doubt == Spent ? Spent : Doubtful);
  });
}

/** For a part that has gone into `root`. */
CUDASEG_HD inline void
InheritDoubt(uint8_t * doubts, uint32_t root, uint32_t part)
{
  if (doubts != nullptr && (doubts[root] | doubts[part]) != Certain)
  {
    doubts[root] = Doubtful;
    doubts[part] = Certain;
  }
}
} // namespace cudaseg::region_growing
