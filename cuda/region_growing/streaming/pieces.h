// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bits.h"
#include "cudaseg/primitives/for_each.h"
#include "primitives/scan.h"
#include "region_growing/grower.h"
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
  return round.graph.parents[node] == node && round.stamps[node] != LeftOut;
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

template <typename TExecutor>
Piece
ExtractPiece(TExecutor executor, const Round & round, int64_t first, int64_t end, bool whole)
{
  Context &              context = executor.context;
  const Graph            graph = round.graph;
  const Buffer<uint32_t> rankBuffer(context, end - first + 1);
  const uint32_t *       ranks = rankBuffer.Data();
  const int64_t          count = RankSegments(executor, round, first, end, rankBuffer.Data());
  const int64_t          stride = graph.model.RecordDoubles();
  const Buffer<double>   recordBuffer(context, count * stride);
  const Buffer<uint32_t> pixelBuffer(context, count);
  Buffer<uint32_t>       beforeBuffer(context, count + 1);
  double *               records = recordBuffer.Data();
  uint32_t *             pixels = pixelBuffer.Data();
  uint32_t *             before = beforeBuffer.Data();
  beforeBuffer.Zero();
  ForEach(executor, "growing: extract records", end - first, [=] CUDASEG_LAMBDA(int64_t i) {
    if (const auto node = static_cast<uint32_t>(first + i); ranks[i + 1] != ranks[i])
    {
      memcpy(records + ranks[i] * stride, &graph[node], stride * sizeof(double));
      pixels[ranks[i]] = graph.FirstPixel(node);
      graph.ForEachEdge(node, [&](const Edge &) { ++before[ranks[i]]; });
    }
  });
  if (!whole)
  {
    return { OnHost(context, recordBuffer), {}, {}, {} };
  }

  ExclusiveScan(executor, before, count + 1);
  const Buffer<Edge> edgeBuffer(context, context.Read(before + count));
  Edge *             edges = edgeBuffer.Data();
  ForEach(executor, "growing: extract edges", count, [=] CUDASEG_LAMBDA(int64_t i) {
    Edge * next = edges + before[i];
    graph.ForEachEdge(pixels[i] - graph.firstPixel,
                      [&](const Edge & edge) { *next++ = { graph.FirstPixel(edge.to), edge.length }; });
  });
  return { OnHost(context, recordBuffer),
           OnHost(context, pixelBuffer),
           OnHost(context, beforeBuffer),
           OnHost(context, edgeBuffer) };
}

/** Makes a piece the nodes from `firstNode`, with further blocks from `firstBlock`. Returns how many of those it used.
 */
template <typename TExecutor>
uint32_t
InsertPiece(TExecutor        executor,
            const Round &    round,
            const Piece &    piece,
            const RankWord * ranks,
            uint32_t         firstNode,
            uint32_t         firstBlock)
{
  Context &             context = executor.context;
  const Graph           graph = round.graph;
  const auto            count = static_cast<int64_t>(piece.firstPixels.size());
  std::vector<uint32_t> blocksBefore{ firstBlock };
  for (int64_t i = 0; i < count; ++i)
  {
    blocksBefore.push_back(blocksBefore.back() +
                           FurtherBlocks(piece.edgesBefore[i + 1] - piece.edgesBefore[i], graph.blockSlots));
  }
  context.CopyIn(&graph[firstNode], piece.records.data(), piece.records.size() * sizeof(double));
  context.CopyIn(
    const_cast<uint32_t *>(graph.firstPixels) + firstNode, piece.firstPixels.data(), count * sizeof(uint32_t));
  const Buffer<uint32_t> blockBuffer(context, blocksBefore);
  const Buffer<uint32_t> beforeBuffer(context, piece.edgesBefore);
  const Buffer<Edge>     edgeBuffer(context, piece.edges);
  const uint32_t *       blocks = blockBuffer.Data();
  const uint32_t *       before = beforeBuffer.Data();
  Edge *                 edges = edgeBuffer.Data();
  ForEach(executor, "growing: insert piece", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const auto node = static_cast<uint32_t>(firstNode + i);
    uint32_t   last = node;
    for (uint32_t block = blocks[i]; block < blocks[i + 1]; last = block++)
    {
      graph.nextBlocks[last] = block;
    }
    graph.nextBlocks[last] = None;
    uint32_t next = before[i];
    graph.ForEachSlot(node, [&](Edge & slot) {
      slot = next < before[i + 1] ? Edge{ NodeOfPixel(ranks, edges[next].to), edges[next].length } : Edge{ 0, 0 };
      ++next;
    });
    graph.parents[node] = node;
    round.stamps[node] = 0;
    round.firstMembers[node] = None;
  });
  return blocksBefore.back() - firstBlock;
}
} // namespace cudaseg::region_growing
