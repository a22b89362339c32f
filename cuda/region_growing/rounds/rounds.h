// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "region_growing/graph/graph.h"

#include <limits>

/** The rules of one round of merging, each for a single node. In a round every segment chooses its best neighbour, the
 * choices are matched into groups, and each group merges. Only active nodes are visited: those that merged in the last
 * round, and their neighbours. */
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

/** A node's best neighbour, or None, and the cost of merging with it. */
struct Choice
{
  static constexpr uint32_t Dwarfed = 1U << 31; ///< A flag in `best`: that neighbour dwarfs the node.

  uint32_t best;
  float    cost;

  CUDASEG_HD uint32_t
  Best() const
  {
    return best & None;
  }
};

inline constexpr uint32_t LeftOut = ~0U; ///< The stamp of a pixel that is in no segment.

struct Round
{
  Graph    graph;
  Phase    phase;
  Choice * choices;

  /** For each node, when it was last made active: `now` if that was for this round, or `now + 1` if it also changed. */
  uint32_t * stamps;

  uint32_t * firstMembers; ///< The first member of the group that gathers at each node, or None.
  /** The next member of a node's group. Before groups gather, it is the proposal that the node accepts. */
  uint32_t * links;
  uint32_t   now;
  uint32_t   bestFit;

  /** Whether all of a node's neighbours must be weighed. If neither the node nor its best neighbour has changed, it is
   * enough to weigh the neighbours that have. */
  CUDASEG_HD bool
  ChoosesAfresh(uint32_t node) const
  {
    const uint32_t best = choices[node].Best() == None ? node : choices[node].Best();
    return (stamps[node] > now) | (graph.parents[best] != best) | (stamps[best] > now);
  }

  /** The choice that weighing starts from. */
  CUDASEG_HD Choice
  Incumbent(uint32_t node, bool afresh) const
  {
    return afresh ? Choice{ None, Never } : Choice{ choices[node].Best(), choices[node].cost };
  }

  template <int TBands>
  CUDASEG_HD float
  Weigh(uint32_t node, const Edge & edge) const
  {
    if (phase.givenOnly != 0)
    {
      return (edge.length & Edge::Inside) != 0 ? 0 : Closed;
    }
    const Segment & a = graph[node];
    const Segment & b = graph[edge.to];
    return phase.Rate(graph.model.Cost<TBands>(a, b, edge.length), a.area < b.area ? a.area : b.area);
  }

  CUDASEG_HD void
  Consider(uint32_t node, uint32_t neighbour, float cost, Choice & choice) const
  {
    uint32_t better = cost < choice.cost;
    if (better != static_cast<uint32_t>(cost <= choice.cost)) // A tie. Unlike ==, this does not branch on NaN.
    {
      better = choice.best == None || graph.PairHash(node, neighbour) < graph.PairHash(node, choice.best);
    }
    choice.best ^= (choice.best ^ neighbour) & -better;
    choice.cost = cost < choice.cost ? cost : choice.cost;
  }

  CUDASEG_HD void
  Decide(uint32_t node, const Choice & choice) const
  {
    const bool dwarfed = graph[choice.best == None ? node : choice.best].area >= DwarfingRatio * graph[node].area;
    choices[node] = { choice.best | (dwarfed ? Choice::Dwarfed : 0), choice.cost };
  }

  /** For the best-fit rule: of a node's own proposal and those made to it, accepts the one with the least hash. */
  CUDASEG_HD void
  Accept(uint32_t node) const
  {
    uint32_t accepted = choices[node].Best();
    if (accepted != None)
    {
      graph.ForEachEdge(node, [&](const Edge & edge) {
        if (choices[edge.to].Best() == node && graph.PairHash(node, edge.to) < graph.PairHash(node, accepted))
        {
          accepted = edge.to;
        }
      });
    }
    links[node] = accepted;
  }

  CUDASEG_HD uint32_t
  Partner(uint32_t node) const
  {
    return bestFit != 0 ? links[node] : choices[node].Best();
  }

  /** Points the later node of a matched pair at the earlier one, or a dwarfed node at its best neighbour. Returns the
   * node that it redirected, or None. At least one node of a new pair is active, and the earlier acts only if the later
   * is not. */
  CUDASEG_HD uint32_t
  Match(uint32_t node) const
  {
    const uint32_t partner = Partner(node);
    if (partner == None)
    {
      return None;
    }
    if (Partner(partner) == node)
    {
      if (node < partner && stamps[partner] >= now)
      {
        return None;
      }
      const uint32_t later = node < partner ? partner : node;
      graph.parents[later] = node + partner - later;
      return later;
    }
    if ((choices[node].best & Choice::Dwarfed) == 0)
    {
      return None;
    }
    graph.parents[node] = choices[node].Best();
    return node;
  }

  /** Adds a node that moves to the group at the end of its pointers. Returns that end if it is the first to arrive. */
  template <typename TExecutor>
  CUDASEG_HD uint32_t
  Gather(uint32_t node) const
  {
    uint32_t top = graph.parents[node];
    while (graph.parents[top] != top)
    {
      top = graph.parents[top];
    }
    uint32_t next = None;
    for (uint32_t seen = 0; (seen = Atomic<TExecutor>::CompareAndSwap(firstMembers + top, next, node)) != next;)
    {
      next = seen;
    }
    links[node] = next;
    return next == None ? top : None;
  }

  /** Merges two sorted chains of members. */
  CUDASEG_HD uint32_t
  Interleave(uint32_t a, uint32_t b) const
  {
    uint32_t   first = None;
    uint32_t * tail = &first;
    while (a != None && b != None)
    {
      uint32_t & least = a < b ? a : b;
      *tail = least;
      tail = links + least;
      least = *tail;
    }
    *tail = a < b ? a : b;
    return first;
  }

  /** Sorts a chain of members by a bottom-up merge sort. They arrive in any order, and sums must not depend on that. */
  CUDASEG_HD uint32_t
  SortMembers(uint32_t member) const
  {
    uint32_t runs[32];
    int      depth = 0;
    for (uint32_t taken = 1; member != None; ++taken)
    {
      uint32_t run = member;
      member = links[run];
      links[run] = None;
      for (uint32_t carry = taken; depth > 0 && (carry % 2 == 0 || member == None); carry /= 2)
      {
        run = Interleave(runs[--depth], run);
      }
      runs[depth++] = run;
    }
    return runs[0];
  }

  /** Merges the group at `top` in the order of its nodes. Returns the first, and calls `visit` for each other. */
  template <typename TVisit>
  CUDASEG_HD uint32_t
  Merge(uint32_t top, const TVisit & visit) const
  {
    links[top] = firstMembers[top];
    firstMembers[top] = None;
    const uint32_t root = SortMembers(top);
    for (uint32_t member = links[root]; member != None; member = links[member])
    {
      graph.model.Absorb(graph[root], graph[member]);
      graph.Splice(root, member);
      graph.parents[member] = root;
      visit(root, member);
    }
    graph.parents[root] = root;
    stamps[root] = now + 1;
    return root;
  }

  /** Makes a node active, unless it has changed. Threads that race here all write the same. */
  template <typename TExecutor>
  CUDASEG_HD void
  Stamp(uint32_t node) const
  {
    const uint32_t stamp = Atomic<TExecutor>::Load(stamps + node);
    Atomic<TExecutor>::Store(stamps + node, stamp < now ? now : stamp);
  }

  /** Makes an unchanged node active. Returns true to exactly one caller, which must put it on the list. */
  template <typename TExecutor>
  CUDASEG_HD bool
  Wake(uint32_t node) const
  {
    const uint32_t stamp = Atomic<TExecutor>::Load(stamps + node);
    return stamp < now && Atomic<TExecutor>::CompareAndSwap(stamps + node, stamp, now) == stamp;
  }
};
} // namespace cudaseg::region_growing
