// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "region_growing/rounds/passes.h"

/** Packing runs between rounds, once most nodes are dead. It renumbers the live nodes from 0 and keeps their order, so
 * it changes no result, but what a round reads is close together in memory again. */
namespace cudaseg::region_growing
{
/** The memory of the records, most of which packing frees. Two tables are kept at its end, and the rest is scratch. */
struct RecordSpace
{
  double * end;
  int64_t  startingNodes;

  /** For each node that the graph started with, the node that it is now part of, or None. */
  uint32_t *
  Origins() const
  {
    return reinterpret_cast<uint32_t *>(end) - startingNodes;
  }

  uint32_t *
  FirstPixels() const
  {
    return Origins() - startingNodes / PackingRatio;
  }
};

/** Moves the records of `sources` to the front. A batch overwrites only records that have moved or are dead. */
template <typename TExecutor>
void
PackRecords(TExecutor executor, const Graph & graph, const uint32_t * sources, int64_t live, int64_t batch)
{
  const int64_t        stride = graph.model.RecordDoubles();
  const Buffer<double> buffer(executor.context, batch * stride);
  double * const       staged = buffer.Data();
  for (int64_t first = 0; first < live; first += batch)
  {
    const int64_t count = std::min(batch, live - first);
    ForEachCostly(executor, "growing: pack records", count, [=] CUDASEG_LAMBDA(int64_t i) {
      memcpy(staged + i * stride, &graph[sources[first + i]], stride * sizeof(double));
    });
    executor.context.Copy(graph.records + first * stride, staged, count * stride * sizeof(double));
  }
}

/** Sets `array[i]` to `value(i)`, which may read the old array. */
template <typename TExecutor, typename T, typename TValue>
void
PackArray(TExecutor executor, T * array, int64_t count, void * scratch, const TValue & value)
{
  T * const staged = static_cast<T *>(scratch);
  ForEach(executor, "growing: pack array", count, [=] CUDASEG_LAMBDA(int64_t i) { staged[i] = value(i); });
  executor.context.Copy(array, staged, count * sizeof(T));
}

/** Copies the edges of the live nodes to their new blocks. `further[i]` is the number of extra blocks that the nodes
 * before node i need. */
template <typename TExecutor>
void
PackEdges(TExecutor        executor,
          const Graph &    graph,
          const uint32_t * sources,
          const uint32_t * ranks,
          const uint32_t * further,
          int64_t          live,
          int64_t          blocks,
          void *           scratch)
{
  Graph packed = graph;
  packed.slots = static_cast<Edge *>(scratch);
  packed.nextBlocks = reinterpret_cast<uint32_t *>(packed.slots + blocks * graph.blockSlots);
  ForEach(executor, "growing: pack edges", live, [=] CUDASEG_LAMBDA(int64_t i) {
    auto     block = static_cast<uint32_t>(i);
    auto     next = static_cast<uint32_t>(live + further[i]);
    uint32_t used = 0;
    graph.ForEachEdge(sources[i], [&](const Edge & edge) {
      if (used == graph.blockSlots)
      {
        packed.nextBlocks[block] = next;
        block = next++;
        used = 0;
      }
      packed.Block(block)[used++] = { ranks[edge.to], edge.length };
    });
    for (; used < graph.blockSlots; ++used)
    {
      packed.Block(block)[used] = { 0, 0 };
    }
    packed.nextBlocks[block] = None;
  });
  executor.context.Copy(graph.slots, packed.slots, blocks * graph.blockSlots * sizeof(Edge));
  executor.context.Copy(graph.nextBlocks, packed.nextBlocks, blocks * sizeof(uint32_t));
}

/** Packs the graph, of whose starting nodes at most one in PackingRatio may be live. `sources` and `further` are
 * scratch lists, and `origins` is null the first time. Returns the new number of nodes, or `nodes` if there was no room
 * to pack. */
template <typename TExecutor>
int64_t
PackGraph(TExecutor           executor,
          const Round &       round,
          int64_t             nodes,
          const RecordSpace & space,
          const uint32_t *    origins,
          uint32_t *          sources,
          uint32_t *          further)
{
  const Graph      graph = round.graph;
  const uint32_t * ranks = round.links;
  const int64_t    live = RankSegments(executor, round, 0, nodes, round.links);
  ForEach(executor, "growing: count blocks", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    if (ranks[i + 1] != ranks[i])
    {
      uint32_t edges = 0;
      graph.ForEachEdge(static_cast<uint32_t>(i), [&](const Edge &) { ++edges; });
      sources[ranks[i]] = static_cast<uint32_t>(i);
      further[ranks[i]] = FurtherBlocks(edges, graph.blockSlots);
    }
  });
  executor.context.Fill(further + live, 0, sizeof(uint32_t));
  ExclusiveScan(executor, further, live + 1);
  const int64_t  blocks = live + executor.context.Read(further + live);
  double * const scratch = graph.records + live * graph.model.RecordDoubles();
  if (live == nodes || blocks * static_cast<int64_t>(graph.blockSlots * sizeof(Edge) + sizeof(uint32_t)) >
                         reinterpret_cast<char *>(space.FirstPixels()) - reinterpret_cast<char *>(scratch))
  {
    return nodes;
  }

  PackRecords(executor, graph, sources, live, PieceNodes(space.startingNodes));
  PackEdges(executor, graph, sources, ranks, further, live, blocks, scratch);
  uint32_t * const newOrigins = space.Origins();
  ForEach(executor, "growing: follow origins", space.startingNodes, [=] CUDASEG_LAMBDA(int64_t i) {
    const uint32_t root = SegmentOf<TExecutor>(round, origins, i);
    newOrigins[i] = root == None ? None : ranks[root];
  });
  PackArray(executor, space.FirstPixels(), live, scratch, [=] CUDASEG_LAMBDA(int64_t i) {
    return graph.FirstPixel(sources[i]);
  });
  PackArray(executor, round.stamps, live, scratch, [=] CUDASEG_LAMBDA(int64_t i) { return round.stamps[sources[i]]; });
  PackArray(executor, round.choices, live, scratch, [=] CUDASEG_LAMBDA(int64_t i) {
    const Choice choice = round.choices[sources[i]];
    return choice.Best() == None ? choice
                                 : Choice{ ranks[choice.Best()] | (choice.best & Choice::Dwarfed), choice.cost };
  });
  ForEach(executor, "growing: reset parents", live, [=] CUDASEG_LAMBDA(int64_t i) {
    graph.parents[i] = static_cast<uint32_t>(i);
  });
  return live;
}
} // namespace cudaseg::region_growing
