// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/portable_math.h"
#include "region_growing/graph/graph.h"

#include <limits>

/** The rules of one round of merging, each for a single edge, so that no thread has all the edges of a large segment.
 * Every segment has chosen its best neighbour. The choices are matched into groups, and each group merges. The edges
 * of the merged segments are then redirected, combined and weighed, and the choices are brought up to date. */
namespace cudaseg::region_growing
{
/** A segment is dwarfed by a best neighbour with this many times its area, and joins it without being chosen in return.
 * Otherwise a large segment would take one small neighbour in each round, and weigh all of them again each time. */
inline constexpr uint64_t DwarfingRatio = 32;

/** The cost that any open pair matches or beats. */
inline constexpr float Never = std::numeric_limits<float>::infinity();
inline constexpr float Closed = std::numeric_limits<float>::quiet_NaN(); ///< The cost of a pair that may not merge.

/** Says which pairs of neighbours are open, which means that they may merge. */
struct Phase
{
  double   threshold;
  uint32_t minimumSize = 0;
  uint32_t givenOnly = 0; ///< If not 0, only the pairs inside a given segment are open, all at no cost.

  /** A pair's cost in single precision, or Closed. */
  CUDASEG_HD float
  Rate(double cost, uint32_t lesserArea) const
  {
    const auto  rounded = static_cast<float>(cost);
    const float ordered = rounded < Never ? rounded : Never;
    return (cost < threshold) | (lesserArea < minimumSize) ? ordered : Closed;
  }
};

/** A node's best neighbour, or None, and the cost of merging with it. It is stored in one word, to be replaced at once.
 */
struct Choice
{
  uint32_t best; ///< The Flag says that this neighbour dwarfs the node.
  float    cost;

  CUDASEG_HD static Choice
  Of(uint64_t word)
  {
    return { static_cast<uint32_t>(word), portable::BitCast<float>(static_cast<uint32_t>(word >> 32)) };
  }

  CUDASEG_HD uint64_t
  Word() const
  {
    return uint64_t{ portable::BitCast<uint32_t>(cost) } << 32 | best;
  }

  CUDASEG_HD uint32_t
  Best() const
  {
    return best & None;
  }
};

struct Round
{
  Graph      graph;
  Phase      phase;
  uint64_t * choices;
  FirstItems table;

  uint32_t * firstMembers; ///< The first member of the group that gathers at each node, or None.
  /** The next member of a node's group. Before groups gather, it is the proposal that the node accepts. */
  uint32_t * links;
  uint32_t   bestFit;

  CUDASEG_HD static uint64_t
  NoChoice()
  {
    return Choice{ None, Never }.Word();
  }

  CUDASEG_HD uint32_t
  Best(uint32_t node) const
  {
    return Choice::Of(choices[node]).Best();
  }

  /** Gives an edge its cost, and the flags of its ends. */
  CUDASEG_HD static void
  SetCost(Edge & edge, float cost, uint32_t areaA, uint32_t areaB)
  {
    edge = { edge.A() | (areaB >= DwarfingRatio * areaA ? Flag : 0),
             edge.B() | (areaA >= DwarfingRatio * areaB ? Flag : 0),
             edge.length,
             cost };
  }

  template <typename TExecutor, int TBands>
  CUDASEG_HD void
  Weigh(Edge & edge) const
  {
    graph.WithRecord<TExecutor, TBands, false>(edge.A(), [&](const Segment & a) {
      graph.WithRecord<TExecutor, TBands, false>(edge.B(), [&](const Segment & b) {
        const float cost = phase.givenOnly != 0
                             ? ((edge.length & Flag) != 0 ? 0 : Closed)
                             : phase.Rate(graph.KnownModel<TBands>().template Cost<TBands>(a, b, edge.length),
                                          portable::Min(a.area, b.area));
        SetCost(edge, cost, a.area, b.area);
      });
    });
  }

  /** Makes `other` the choice of a node, unless it has a better one. `end` is the node's end of their edge. */
  template <typename TExecutor>
  CUDASEG_HD void
  Offer(uint32_t end, uint32_t other, float cost) const
  {
    const uint32_t node = end & None;
    const uint64_t offer = Choice{ other | (end & Flag), cost }.Word();
    for (uint64_t word = Atomic<TExecutor>::Load(choices + node);;)
    {
      const Choice seen = Choice::Of(word);
      if (!(cost <= seen.cost) || word == offer ||
          (!(cost < seen.cost) && seen.best != None && graph.PairHash(node, seen.Best()) < graph.PairHash(node, other)))
      {
        return;
      }
      const uint64_t before = Atomic<TExecutor>::CompareAndSwap(choices + node, word, offer);
      if (before == word)
      {
        return;
      }
      word = before;
    }
  }

  /** For the best-fit rule: of a node's own proposal and those made to it, it accepts the one with the least hash. */
  template <typename TExecutor>
  CUDASEG_HD void
  Propose(uint32_t from, uint32_t to) const
  {
    for (uint32_t seen = Atomic<TExecutor>::Load(links + to); graph.PairHash(to, from) < graph.PairHash(to, seen);)
    {
      const uint32_t before = Atomic<TExecutor>::CompareAndSwap(links + to, seen, from);
      seen = before == seen ? from : before;
    }
  }

  CUDASEG_HD uint32_t
  Partner(uint32_t node) const
  {
    return bestFit != 0 ? links[node] : Best(node);
  }

  /** Whether Match could do anything for an open edge. */
  CUDASEG_HD bool
  MayMatch(const Edge & edge) const
  {
    const bool aChooses = Best(edge.A()) == edge.B();
    const bool bChooses = Best(edge.B()) == edge.A();
    return (aChooses & bChooses) | ((aChooses | bChooses) & ((((edge.a | edge.b) & Flag) | bestFit) != 0));
  }

  /** Points the later node of a matched pair at the earlier one, or a dwarfed node that is not matched at its best
   * neighbour. Returns the node that it redirected, or None. */
  CUDASEG_HD uint32_t
  Match(const Edge & edge) const
  {
    uint32_t mover = edge.B();
    uint32_t target = edge.A();
    if (Partner(mover) != target || Partner(target) != mover)
    {
      mover = (edge.a & Flag) != 0 ? edge.A() : edge.B();
      target = edge.A() ^ edge.B() ^ mover;
      if (((edge.a | edge.b) & Flag) == 0 || Best(mover) != target || Partner(Partner(mover)) == mover)
      {
        return None;
      }
    }
    graph.parents[mover] = target;
    return mover;
  }

  /** What has become of an edge, after the groups have merged. */
  struct Fate
  {
    bool isKept;
    bool isInner; ///< Its ends have merged.
    bool isStale; ///< It is kept, and has an end that has changed.
  };

  CUDASEG_HD Fate
  FateOf(const Edge & edge) const
  {
    const uint32_t a = graph.parents[edge.A()];
    const uint32_t b = graph.parents[edge.B()];
    const bool     isAlive = edge.length != 0;
    const bool     isKept = isAlive & (((a ^ b) & None) != 0);
    return { isKept, isAlive != isKept, static_cast<bool>(isKept & (((a ^ edge.A()) | (b ^ edge.B())) != 0)) };
  }

  /** Takes an inner edge off its segment's perimeter, which had it once from either side. */
  template <typename TExecutor>
  CUDASEG_HD void
  Dissolve(const Edge & edge) const
  {
    Atomic<TExecutor>::Add(&graph[graph.parents[edge.A()] & None].perimeter, 0U - 2 * edge.length);
  }

  /** Redirects a stale edge to the nodes that absorbed its ends. An end that has not changed, and had chosen the other,
   * must choose afresh among all its edges. Returns that node, or None. */
  template <typename TExecutor>
  CUDASEG_HD uint32_t
  Redirect(Edge & edge) const
  {
    const uint32_t a = graph.parents[edge.A()];
    const uint32_t b = graph.parents[edge.B()];
    const uint32_t steady = edge.B() ^ ((edge.A() ^ edge.B()) & (0U - static_cast<uint32_t>(a == edge.A())));
    const uint64_t choice = Atomic<TExecutor>::Load(choices + steady);
    const bool     forgets =
      ((a == edge.A()) | (b == edge.B())) & (Choice::Of(choice).Best() == (edge.A() ^ edge.B() ^ steady));
    edge.a = portable::Min(a | Flag, b | Flag);
    edge.b = portable::Max(a | Flag, b | Flag);
    return steady | (None & (static_cast<uint32_t>(forgets) - 1));
  }

  /** Adds a stale edge to another with the same ends, if that came first. Otherwise its cost is its slot in the table,
   * until it is weighed. */
  template <typename TExecutor>
  CUDASEG_HD void
  Combine(uint32_t index) const
  {
    Edge &         edge = graph.edges[index];
    const uint64_t ends = edge.Ends();
    const auto     hasEnds = [&](uint32_t other) { return graph.edges[other].Ends() == ends; };
    uint32_t       slot = 0;
    const uint32_t first = table.Find<TExecutor>(ends & None, ends >> 32 & None, index, hasEnds, slot);
    if (first != index)
    {
      Atomic<TExecutor>::Add(&graph.edges[first].length, edge.length & ~Flag);
      edge.length = 0;
    }
    edge.cost = first == index ? portable::BitCast<float>(slot) : Closed;
  }

  CUDASEG_HD void
  ClearSlot(const Edge & edge) const
  {
    table.slots[portable::BitCast<uint32_t>(edge.cost)] = FirstItems::Empty;
  }
};
} // namespace cudaseg::region_growing
