// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/work_list.h"
#include "region_growing/streaming/halo_dependence.h"
#include "region_growing/streaming/pieces.h"

/** The passes of a round, each of which applies one rule of rounds.h to a list of nodes. sequence.h runs them in the
 * order MatchAll, GatherAll, MergeAll, SettleAll and ChooseAll. */
namespace cudaseg::region_growing
{
/** Collects the nodes that found no room in the arena, and the largest request among them, for another try. */
struct Overflow
{
  Arena      arena;
  WorkList   deferred;
  uint64_t * complementOfLargest;

  /** Tidies a node and returns true, or lists it for another try and returns false. */
  template <typename TExecutor>
  CUDASEG_HD bool
  Tidied(const Graph & graph, uint32_t node) const
  {
    const uint64_t needed = Tidy<TExecutor>(graph, node, arena);
    if (needed != 0)
    {
      deferred.items[Atomic<TExecutor>::Add(deferred.count, 1U)] = node;
      Atomic<TExecutor>::Min(complementOfLargest, ~needed);
    }
    return needed == 0;
  }
};

/** Prefetches for a node. The early call fetches its record and first block. The call with `soon` fetches its second
 * block and what its edges lead to. */
inline void
FetchNode(const Round & round, uint32_t node, bool soon)
{
  const Graph & graph = round.graph;
  const int64_t recordBytes = std::min<int64_t>(graph.model.RecordDoubles() * sizeof(double), 256);
  if (!soon)
  {
    Prefetch(&graph[node], recordBytes);
    Prefetch(graph.Block(node));
    Prefetch(graph.nextBlocks + node);
    Prefetch(round.choices + node);
    return;
  }
  if (const uint32_t block = graph.nextBlocks[node]; block != None)
  {
    Prefetch(graph.Block(block));
    Prefetch(graph.nextBlocks + block);
  }
  for (uint32_t k = 0; k < graph.blockSlots; ++k)
  {
    const uint32_t to = graph.Block(node)[k].to;
    Prefetch(graph.parents + to);
    Prefetch(round.stamps + to);
  }
}

/** Lists the active nodes by their stamps, which gives them nearly in order. */
template <typename TExecutor>
void
ListActive(TExecutor executor, const Round & round, int64_t nodes, const WorkList & active)
{
  const uint32_t * stamps = round.stamps;
  const uint32_t   now = round.now;
  ForEachAppending(
    executor, "growing: list active", nodes, active, [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
      append.If(stamps[i] - now < 2, static_cast<uint32_t>(i));
    });
}

template <typename TExecutor>
void
WakeAll(TExecutor executor, const Round & round, int64_t nodes, const WorkList & active)
{
  ForEachAppending(
    executor, "growing: wake all", nodes, active, [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
      if (IsSegment(round, i))
      {
        round.stamps[i] = round.now + 1;
        round.choices[i] = { None, Never };
        append(static_cast<uint32_t>(i));
      }
    });
}

/** Finds each node's best neighbour. It tidies the node first, unless that has just merged and so is tidy. */
void
ChooseAll(Cpu cpu, const Round & round, const uint32_t * nodes, int64_t count, const Overflow & overflow);
void
ChooseAll(Gpu gpu, const Round & round, const uint32_t * nodes, int64_t count, const Overflow & overflow);

/** Calls `function` with the number of bands as a constant, or with 0 for the unusual ones. */
template <typename TFunction>
void
WithBands(const Model & model, const TFunction & function)
{
  switch (model.bands)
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

template <typename TExecutor>
void
MatchAll(TExecutor executor, const Round & round, const uint32_t * nodes, int64_t count, const WorkList & movers)
{
  if (round.bestFit != 0)
  {
    ForEach(executor, "growing: accept", count, [=] CUDASEG_LAMBDA(int64_t i) { round.Accept(nodes[i]); });
  }
  ForEachAppending(
    executor, "growing: match", count, movers, [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
      if (const uint32_t mover = round.Match(nodes[i]); mover != None)
      {
        append(mover);
      }
    });
}

template <typename TExecutor>
void
GatherAll(TExecutor executor, const Round & round, const uint32_t * movers, int64_t count, const WorkList & groups)
{
  ForEachAppending(
    executor, "growing: gather", count, groups, [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
      if (const uint32_t top = round.Gather<TExecutor>(movers[i]); top != None)
      {
        append(top);
      }
    });
}

/** Replaces each group on the list by its merged node. */
template <typename TExecutor>
void
MergeAll(TExecutor executor, const Round & round, uint32_t * groups, int64_t count, uint8_t * haloDependence)
{
  ForEachAppending(
    executor,
    "growing: merge",
    count,
    {},
    [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> &) {
      groups[i] = round.Merge(groups[i],
                              [&](uint32_t root, uint32_t part) { InheritHaloDependence(haloDependence, root, part); });
    },
    [&](int64_t i, bool soon) {
      const uint32_t top = groups[i];
      Prefetch(round.firstMembers + top);
      FetchNode(round, soon ? round.firstMembers[top] : top, false);
    });
}

/** Tidies and measures the merged nodes, and makes them and their neighbours active. If `active` has no items, it only
 * stamps them. */
template <typename TExecutor>
void
SettleAll(TExecutor        executor,
          const Round &    round,
          const uint32_t * merged,
          int64_t          count,
          const Overflow & overflow,
          const WorkList & active)
{
  ForEachAppending(
    executor,
    "growing: settle",
    count,
    active,
    [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
      const uint32_t node = merged[i];
      if (!overflow.Tidied<TExecutor>(round.graph, node))
      {
        return;
      }
      round.graph.model.Measure(round.graph[node]);
      if (active.items == nullptr)
      {
        round.graph.ForEachEdge(node, [&](const Edge & edge) { round.Stamp<TExecutor>(edge.to); });
        return;
      }
      append(node);
      round.graph.ForEachEdge(node, [&](const Edge & edge) {
        if (round.Wake<TExecutor>(edge.to))
        {
          append(edge.to);
        }
      });
    },
    [&](int64_t i, bool soon) { FetchNode(round, merged[i], soon); });
}

/** Under the best-fit rule a node stays active while it has an open pair, since a proposal can win when a rival has
 * gone. */
template <typename TExecutor>
void
KeepProposers(TExecutor executor, const Round & round, const uint32_t * nodes, int64_t count, const WorkList & active)
{
  ForEachAppending(
    executor, "growing: keep proposers", count, active, [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
      const uint32_t node = nodes[i];
      if (round.graph.parents[node] == node && round.choices[node].Best() != None && round.Wake<TExecutor>(node))
      {
        append(node);
      }
    });
}

/** The live node that a node is now part of. It shortens the way for others, which is safe in any order because every
 * value that a parent ever holds leads to the same node. */
template <typename TExecutor>
CUDASEG_HD uint32_t
RootOf(const Graph & graph, int64_t node)
{
  auto root = static_cast<uint32_t>(node);
  for (uint32_t up = 0; (up = Atomic<TExecutor>::Load(graph.parents + root)) != root;)
  {
    const uint32_t above = Atomic<TExecutor>::Load(graph.parents + up);
    if (above != up)
    {
      Atomic<TExecutor>::Store(graph.parents + root, above);
    }
    root = above;
  }
  return root;
}

/** The live node that a starting node is now part of, or None. `origins` is null until the graph is packed. */
template <typename TExecutor>
CUDASEG_HD uint32_t
SegmentOf(const Round & round, const uint32_t * origins, int64_t start)
{
  const uint32_t node = origins != nullptr ? origins[start] : static_cast<uint32_t>(start);
  return node == None || round.stamps[node] == LeftOut ? None : RootOf<TExecutor>(round.graph, node);
}

/** Writes the label of each starting node. `ranks` has the number of segments before each node. */
template <typename TExecutor, typename TLabel>
void
LabelAll(TExecutor        executor,
         const Round &    round,
         const uint32_t * origins,
         const uint32_t * ranks,
         int64_t          count,
         TLabel *         labels)
{
  ForEach(executor, "growing: label", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const uint32_t root = SegmentOf<TExecutor>(round, origins, i);
    labels[i] = static_cast<TLabel>(root == None ? 0 : ranks[root] + 1);
  });
}

template <typename TExecutor>
void
LocateAll(TExecutor       executor,
          const Round &   round,
          const uint8_t * haloDependence,
          int64_t         first,
          int64_t         count,
          uint32_t *      pixels,
          uint32_t *      anyDependent)
{
  ForEach(executor, "growing: locate", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const uint32_t root = RootOf<TExecutor>(round.graph, first + i);
    pixels[i] = round.stamps[root] == LeftOut ? None : round.graph.FirstPixel(root);
    if (haloDependence != nullptr && haloDependence[root] != Independent)
    {
      Atomic<TExecutor>::Store(anyDependent, 1U);
    }
  });
}
} // namespace cudaseg::region_growing
