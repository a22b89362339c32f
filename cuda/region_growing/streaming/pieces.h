// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bits.h"
#include "cudaseg/primitives/for_each.h"
#include "primitives/scan.h"
#include "region_growing/grower.h"
#include "region_growing/rounds/passes.h"
#include "cudaseg/runtime/buffer.h"

/** Streaming extracts segments from each strip as Pieces, and then inserts those in the joined graph. */
namespace cudaseg::region_growing
{
CUDASEG_HD inline uint32_t
NodeOfPixel(const RankWord * ranks, uint32_t pixel)
{
  const RankWord word = ranks[pixel / 32];
  return word.before + static_cast<uint32_t>(CountBits(word.bits & ((1U << pixel % 32) - 1)));
}

CUDASEG_HD inline bool
IsSegment(const Round & round, int64_t node)
{
  return round.graph.parents[node] == node;
}

/** Writes the number of segments before each of the nodes `first` .. `end`, and returns the last. */
template <typename TExecutor>
uint32_t
RankSegments(TExecutor executor, const Round & round, int64_t first, int64_t end, uint32_t * before)
{
  ForEach(executor, "growing: mark segments", end - first + 1, [=] CUDASEG_LAMBDA(int64_t i) {
    before[i] = first + i < end && IsSegment(round, first + i) ? 1 : 0;
  });
  ExclusiveScan(executor, before, end - first + 1);
  return executor.context.Read(before + (end - first));
}

template <typename T>
std::vector<T>
OnHost(Context & context, const Buffer<T> & buffer)
{
  std::vector<T> values(buffer.Count());
  context.CopyOut(values.data(), buffer.Data(), buffer.Bytes());
  return values;
}

/** The segments whose nodes are in `first` .. `end` - 1, without their edges. */
template <typename TExecutor>
Piece
ExtractSegments(TExecutor executor, const Round & round, int64_t first, int64_t end)
{
  Context &              context = executor.context;
  const Graph            graph = round.graph;
  const Buffer<uint32_t> rankBuffer(context, end - first + 1);
  const uint32_t *       ranks = rankBuffer.Data();
  const int64_t          count = RankSegments(executor, round, first, end, rankBuffer.Data());
  const int64_t          stride = graph.model.RecordDoubles();
  const Buffer<double>   recordBuffer(context, count * stride);
  const Buffer<uint32_t> pixelBuffer(context, count);
  double *               records = recordBuffer.Data();
  uint32_t *             pixels = pixelBuffer.Data();
  ForEach(executor, "growing: extract records", end - first, [=] CUDASEG_LAMBDA(int64_t i) {
    if (const auto node = static_cast<uint32_t>(first + i); ranks[i + 1] != ranks[i])
    {
      for (int64_t k = 0; k < stride; ++k)
      {
        records[ranks[i] * stride + k] = graph.records[node * stride + k];
      }
      pixels[ranks[i]] = graph.FirstPixel(node);
    }
  });
  return { OnHost(context, recordBuffer), OnHost(context, pixelBuffer), {} };
}

/** The edges of so many tiles from the graph's first on, whose earlier nodes are in `first` .. `end` - 1. That tile has
 * the number `firstTile` in the whole image. */
template <typename TExecutor>
std::vector<Edge>
ExtractEdges(TExecutor             executor,
             const Graph &         graph,
             const TileSelection & tiles,
             uint32_t              firstTile,
             int64_t               first,
             int64_t               end,
             const WorkList &      list)
{
  const auto isOwn = [=]
    CUDASEG_LAMBDA(const Edge & edge) { return IsAlive{}(edge) & (edge.A() >= first) & (edge.A() < end); };
  ForEachEdge(executor,
              "growing: list edges",
              graph,
              tiles,
              list,
              isOwn,
              [=] CUDASEG_LAMBDA(const Edge & edge, Appender<TExecutor> & append) {
                append(static_cast<uint32_t>(&edge - graph.edges));
              });
  const Buffer<Edge> buffer(executor.context, executor.context.Read(list.count));
  Edge * const       edges = buffer.Data();
  ForEach(executor, "growing: extract edges", buffer.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const Edge edge = graph.edges[list.items[i]];
    uint32_t   tile = 0;
    for (auto left = static_cast<uint32_t>(tiles.all); left > 1; left -= left / 2)
    {
      tile += graph.tiles[tile + left / 2].first <= list.items[i] ? left / 2 : 0;
    }
    edges[i] = {
      graph.FirstPixel(edge.A()), graph.FirstPixel(edge.B()), edge.length, portable::BitCast<float>(firstTile + tile)
    };
  });
  return OnHost(executor.context, buffer);
}

template <typename TExecutor>
void
PlaceEdges(TExecutor        executor,
           const Graph &    graph,
           const RankWord * ranks,
           const Edge *     edges,
           const uint32_t * places,
           int64_t          count)
{
  ForEach(executor, "growing: place joined edges", count, [=] CUDASEG_LAMBDA(int64_t i) {
    graph.edges[places[i]] = {
      NodeOfPixel(ranks, edges[i].a), NodeOfPixel(ranks, edges[i].b), edges[i].length, Closed
    };
  });
}

/** Fills a new graph from pieces. It goes through them twice: to count each tile's edges, and then to place them. */
template <typename TExecutor>
void
JoinPieces(TExecutor           executor,
           const Round &       round,
           int64_t             tileCount,
           const RankWord *    ranks,
           const PieceSource & forEachPiece)
{
  Context &         context = executor.context;
  const Graph       graph = round.graph;
  std::vector<Tile> tiles(tileCount);
  uint32_t          nodes = 0;
  forEachPiece([&](const Piece & piece) {
    context.CopyIn(&graph[nodes], piece.records.data(), piece.records.size() * sizeof(double));
    context.CopyIn(const_cast<uint32_t *>(graph.firstPixels) + nodes,
                   piece.firstPixels.data(),
                   piece.firstPixels.size() * sizeof(uint32_t));
    nodes += static_cast<uint32_t>(piece.firstPixels.size());
    for (const Edge & edge : piece.edges)
    {
      ++tiles[portable::BitCast<uint32_t>(edge.cost)].count;
    }
  });
  uint32_t before = 0;
  for (Tile & tile : tiles)
  {
    tile.first = before;
    before += std::exchange(tile.count, 0);
  }
  forEachPiece([&](const Piece & piece) {
    std::vector<uint32_t> places;
    for (const Edge & edge : piece.edges)
    {
      Tile & tile = tiles[portable::BitCast<uint32_t>(edge.cost)];
      places.push_back(tile.first + tile.count++);
    }
    PlaceEdges(executor,
               graph,
               ranks,
               Buffer<Edge>(context, piece.edges).Data(),
               Buffer<uint32_t>(context, places).Data(),
               places.size());
  });
  context.CopyIn(graph.tiles, tiles.data(), tiles.size() * sizeof(Tile));
  ForEach(executor, "growing: start joined nodes", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    graph.parents[i] = static_cast<uint32_t>(i);
    round.firstMembers[i] = None;
  });
}
} // namespace cudaseg::region_growing
