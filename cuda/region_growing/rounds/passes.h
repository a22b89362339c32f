// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "region_growing/graph/tiling.h"
#include "region_growing/rounds/rounds.h"

/** The passes of a round that apply the rules of rounds.h to edges. Those that only are declared have a body for
 * each back end, in update_cpu.cpp, weigh_cpu.cpp and edges.cu. */
namespace cudaseg::region_growing
{
/** Drops the edges that have vanished from the tiles, dissolves the inner ones, and redirects and combines the stale
 * ones. A node that must choose afresh has its choice cleared, and its tiles added to the selection. A GPU lists the
 * stale edges for this pass and the next, so that all its lanes have work. The CPU does all it can to a tile that it
 * has fetched. */
void
UpdateEdges(Cpu cpu, const Round & round, const TileSelection & tiles, const WorkList & stale);
void
UpdateEdges(Gpu gpu, const Round & round, const TileSelection & tiles, const WorkList & stale);

/** Weighs the stale edges and clears their slots, or at the start of a phase weighs all edges. It then offers each open
 * edge to both its ends. */
void
WeighAndOffer(Cpu cpu, const Round & round, const TileSelection & tiles, const WorkList & stale, bool startsPhase);
void
WeighAndOffer(Gpu gpu, const Round & round, const TileSelection & tiles, const WorkList & stale, bool startsPhase);

struct IsOpen
{
  CUDASEG_HD bool
  operator()(const Edge & edge) const
  {
    return edge.cost <= Never;
  }
};

struct IsAlive
{
  CUDASEG_HD bool
  operator()(const Edge & edge) const
  {
    return edge.length != 0;
  }
};

inline int64_t
TileGrain(const Context & context, int64_t tiles)
{
  return std::clamp<int64_t>(tiles / (4 * int64_t{ context.Threads() }), 8, 128);
}

/** The tiles' edges lie apart once they have shrunk, so the processor does not fetch them ahead by itself. */
inline void
FetchTile(const Graph & graph, uint32_t tile)
{
  Prefetch(graph.edges + graph.tiles[tile].first, std::clamp<int64_t>(graph.tiles[tile].count * sizeof(Edge), 1, 2048));
}

/** Calls `visit(edge, append)` for each edge of the tiles that `isWanted`. edges.cuh has the GPU's. */
template <typename TIsWanted, typename TVisit>
void
ForEachEdge(Cpu cpu,
            const char * /* name */,
            const Graph &         graph,
            const TileSelection & tiles,
            const WorkList &      list,
            const TIsWanted &     isWanted,
            const TVisit &        visit)
{
  const int64_t count = tiles.Count();
  ParallelRanges(cpu.context, count, TileGrain(cpu.context, count), [&](int64_t begin, int64_t end) {
    const TIsWanted test = isWanted;
    const TVisit    local = visit;
    Appender<Cpu>   append(list);
    for (int64_t i = begin; i < end; ++i)
    {
      FetchTile(graph, tiles[std::min(i + 2, end - 1)]);
      // The wanted edges are listed first, which saves a branch that cannot be predicted.
      const Tile   tile = graph.tiles[tiles[i]];
      const Edge * edges = graph.edges + tile.first;
      uint16_t     wanted[Tile::MostEdges];
      size_t       found = 0;
      for (uint32_t k = 0; k < tile.count; ++k)
      {
        wanted[found] = static_cast<uint16_t>(k);
        found += test(edges[k]) ? 1 : 0;
      }
      for (size_t k = 0; k < found; ++k)
      {
        local(edges[wanted[k]], append);
      }
    }
    append.Flush();
  });
}

/** Lists the nodes that move. */
template <typename TExecutor>
void
MatchAll(TExecutor executor, const Round & round, int64_t nodes, const TileSelection & tiles, const WorkList & movers)
{
  if (round.bestFit != 0)
  {
    ForEach(executor, "growing: start accepting", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
      round.links[i] = round.Best(static_cast<uint32_t>(i));
    });
    ForEachEdge(executor,
                "growing: accept",
                round.graph,
                tiles,
                {},
                IsOpen{},
                [=] CUDASEG_LAMBDA(const Edge & edge, Appender<TExecutor> &) {
                  if (round.Best(edge.A()) == edge.B())
                  {
                    round.Propose<TExecutor>(edge.A(), edge.B());
                  }
                  else if (round.Best(edge.B()) == edge.A())
                  {
                    round.Propose<TExecutor>(edge.B(), edge.A());
                  }
                });
  }
  const auto mayMatch = [=] CUDASEG_LAMBDA(const Edge & edge) {
    const uint32_t isOpen =
      0U - static_cast<uint32_t>(IsOpen{}(edge)); // A closed edge reads node 0, which is in the cache.
    return round.MayMatch({ edge.a & isOpen, edge.b & isOpen, 0, 0 }) & (isOpen != 0);
  };
  ForEachEdge(executor,
              "growing: match",
              round.graph,
              tiles,
              movers,
              mayMatch,
              [=] CUDASEG_LAMBDA(const Edge & edge, Appender<TExecutor> & append) {
                const uint32_t mover = round.Match(edge);
                append.If(mover != None, mover);
              });
}
} // namespace cudaseg::region_growing
