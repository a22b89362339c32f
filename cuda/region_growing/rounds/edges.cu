// SPDX-License-Identifier: Apache-2.0
#include "region_growing/rounds/edges.cuh"

#include "primitives/bits.h"

namespace cudaseg::region_growing
{
namespace
{
/** A warp takes a tile, and moves the edges that are kept to its start. */
__global__ void
RedirectKernel(Round round, int64_t tiles, bool listsAll, WorkList stale)
{
  const uint32_t lane = threadIdx.x % WarpSize;
  const uint32_t lanesBefore = (1U << lane) - 1;
  for (int64_t number = GlobalThread() / WarpSize; number < tiles; number += GlobalThreads() / WarpSize)
  {
    const Tile tile = round.graph.tiles[number];
    uint32_t   kept = 0;
    for (uint32_t k = lane; k - lane < tile.count; k += WarpSize)
    {
      Edge              edge = k < tile.count ? round.graph.edges[tile.first + k] : Edge{};
      const Round::Fate fate = round.FateOf(edge);
      if (fate.isInner)
      {
        round.Dissolve<Gpu>(edge);
      }
      if (const uint32_t node = fate.isStale ? round.Redirect<Gpu>(edge) : None; node != None)
      {
        Atomic<Gpu>::Store(round.choices + node, Round::NoChoice());
      }
      __syncwarp();
      const uint32_t keptLanes = __ballot_sync(FullWarp, fate.isKept);
      const uint32_t place = kept + CountBits(keptLanes & lanesBefore);
      if (fate.isKept && (fate.isStale || place != k))
      {
        round.graph.edges[tile.first + place] = edge;
      }
      Appender<Gpu>(stale).If(listsAll ? fate.isKept : fate.isStale, tile.first + place);
      kept += CountBits(keptLanes);
    }
    __syncwarp();
    if (lane == 0)
    {
      round.graph.tiles[number].count = kept;
    }
  }
}

void
Redirect(Gpu gpu, const Round & round, const TileSelection & tiles, bool listsAll, const WorkList & stale)
{
  Launch(gpu,
         "growing: redirect edges",
         RedirectKernel,
         GridFor(tiles.all * WarpSize, 128),
         round,
         tiles.all,
         listsAll,
         stale);
}

template <int TBands>
void
WeighWithBands(Gpu gpu, const Round & round, const WorkList & stale, int64_t most, bool haveSlots)
{
  ForEachListed(gpu, "growing: weigh", stale, most, {}, [=] CUDASEG_LAMBDA(int64_t i, Appender<Gpu> &) {
    const Graph & graph = round.graph;
    Edge          edge = graph.edges[stale.items[i]];
    if (edge.length == 0)
    {
      return;
    }
    if (haveSlots)
    {
      round.ClearSlot(edge);
    }
    round.Weigh<Gpu, TBands>(edge);
    graph.edges[stale.items[i]] = edge;
  });
}
} // namespace

void
UpdateEdges(Gpu gpu, const Round & round, const TileSelection & tiles, const WorkList & stale)
{
  Redirect(gpu, round, tiles, /* listsAll */ false, stale);
  ForEachListed(
    gpu, "growing: combine edges", stale, tiles.mostEdges, {}, [=] CUDASEG_LAMBDA(int64_t i, Appender<Gpu> &) {
      round.Combine<Gpu>(stale.items[i]);
    });
}

void
WeighAndOffer(Gpu gpu, const Round & round, const TileSelection & tiles, const WorkList & stale, bool startsPhase)
{
  if (startsPhase)
  {
    Redirect(gpu, round, tiles, /* listsAll */ true, stale);
  }
  WithBands(round.graph.model, [&](auto bands) {
    WeighWithBands<decltype(bands)::value>(gpu, round, stale, tiles.mostEdges, !startsPhase);
  });
  ForEachEdge(
    gpu, "growing: offer", round.graph, tiles, {}, IsOpen{}, [=] CUDASEG_LAMBDA(const Edge & edge, Appender<Gpu> &) {
      round.Offer<Gpu>(edge.a, edge.B(), edge.cost);
      round.Offer<Gpu>(edge.b, edge.A(), edge.cost);
    });
}
} // namespace cudaseg::region_growing
