// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.cuh"
#include "primitives/work_list.cuh"
#include "region_growing/rounds/passes.h"

namespace cudaseg::region_growing
{
/** A warp takes a tile. */
template <typename TIsWanted, typename TVisit>
__global__ void
ForEachEdgeKernel(Graph graph, int64_t tiles, WorkList list, TIsWanted isWanted, TVisit visit)
{
  Appender<Gpu> append(list);
  for (int64_t number = GlobalThread() / WarpSize; number < tiles; number += GlobalThreads() / WarpSize)
  {
    const Tile tile = graph.tiles[number];
    for (uint32_t k = threadIdx.x % WarpSize; k < tile.count; k += WarpSize)
    {
      if (const Edge & edge = graph.edges[tile.first + k]; isWanted(Edge(edge))) // The copy is one load.
      {
        visit(edge, append);
      }
    }
  }
}

template <typename TIsWanted, typename TVisit>
void
ForEachEdge(Gpu                   gpu,
            const char *          name,
            const Graph &         graph,
            const TileSelection & tiles,
            const WorkList &      list,
            const TIsWanted &     isWanted,
            const TVisit &        visit)
{
  Launch(gpu,
         name,
         ForEachEdgeKernel<TIsWanted, TVisit>,
         GridFor(tiles.all * WarpSize, 128),
         graph,
         tiles.all,
         list,
         isWanted,
         visit);
}
} // namespace cudaseg::region_growing
