// SPDX-License-Identifier: Apache-2.0
#include "region_growing/rounds/passes.h"

#include <cstring>

namespace cudaseg
{
/** In place of an executor, for a table whose slots lead to edges that another thread has only just written. */
struct InOrder;

template <>
struct Atomic<InOrder> : Atomic<Cpu>
{
  static uint32_t
  Load(const uint32_t * at)
  {
    return __atomic_load_n(at, __ATOMIC_ACQUIRE);
  }

  static uint32_t
  CompareAndSwap(uint32_t * at, uint32_t expected, uint32_t desired) // NOLINT(readability-non-const-parameter)
  {
    __atomic_compare_exchange_n(at, &expected, desired, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return expected;
  }
};
} // namespace cudaseg

// Each loop here has no branch that depends on the data, or runs over a list that such a loop has made.
namespace cudaseg::region_growing
{
namespace
{
void
FetchParents(const Graph & graph, const Tile & tile)
{
  for (const Edge * edge = graph.edges + tile.first; edge != graph.edges + tile.first + tile.count; ++edge)
  {
    Prefetch(graph.parents + edge->A());
    Prefetch(graph.parents + edge->B());
  }
}

/** A tile goes through Sort, and a tile later through Finish, when what that needs has arrived in the cache. */
class TileUpdate
{
public:
  void
  Sort(const Round & round, Tile & tile)
  {
    Edge * const edges = round.graph.edges + tile.first;
    size_t       kept = 0;
    size_t       inner = 0;
    size_t       stale = 0;
    for (size_t k = 0, count = tile.count; k < count; ++k)
    {
      const Round::Fate fate = round.FateOf(edges[k]);
      m_Stale[stale] = static_cast<uint32_t>(tile.first + kept);
      std::memcpy(m_Inner + inner, edges + k, sizeof(Edge));
      std::memmove(edges + kept, edges + k, sizeof(Edge));
      kept += static_cast<size_t>(fate.isKept);
      inner += static_cast<size_t>(fate.isInner);
      stale += static_cast<size_t>(fate.isStale);
    }
    tile.count = static_cast<uint32_t>(kept);
    m_InnerCount = inner;
    m_StaleCount = stale;
    for (size_t k = 0; k < inner; ++k)
    {
      Prefetch(&round.graph[round.graph.parents[m_Inner[k].A()] & None].perimeter);
    }
    for (size_t k = 0; k < stale; ++k)
    {
      const Edge & edge = round.graph.edges[m_Stale[k]];
      Prefetch(round.choices + edge.A());
      Prefetch(round.choices + edge.B());
      Prefetch(round.table.slots +
               round.table.Start(round.graph.parents[edge.A()] & None, round.graph.parents[edge.B()] & None));
    }
  }

  void
  Finish(const Round & round, const TileSelection & tiles) const
  {
    uint32_t forgetting[Tile::MostEdges];
    size_t   count = 0;
    for (size_t k = 0; k < m_StaleCount; ++k)
    {
      const uint32_t node = round.Redirect<Cpu>(round.graph.edges[m_Stale[k]]);
      forgetting[count] = node;
      count += static_cast<size_t>(node != None);
    }
    for (size_t k = 0; k < count; ++k)
    {
      Atomic<Cpu>::Store(round.choices + forgetting[k], Round::NoChoice());
    }
    for (size_t k = 0; tiles.listed.items != nullptr && k < count; ++k)
    {
      tiles.Add(round.graph[forgetting[k]]);
    }
    std::for_each(m_Inner, m_Inner + m_InnerCount, [&](const Edge & edge) { round.Dissolve<Cpu>(edge); });
    std::for_each(m_Stale, m_Stale + m_StaleCount, [&](uint32_t index) { round.Combine<InOrder>(index); });
  }

private:
  Edge     m_Inner[Tile::MostEdges];
  uint32_t m_Stale[Tile::MostEdges];
  size_t   m_InnerCount = 0;
  size_t   m_StaleCount = 0;
};
} // namespace

void
UpdateEdges(Cpu cpu, const Round & round, const TileSelection & tiles, const WorkList & /* stale */)
{
  ParallelRanges(cpu.context, tiles.Count(), TileGrain(cpu.context, tiles.Count()), [&](int64_t begin, int64_t end) {
    const Round local = round; // No store can alias the copy.
    TileUpdate  updates[2];
    for (int64_t i = begin; i < end; ++i)
    {
      FetchTile(local.graph, tiles[std::min(i + 3, end - 1)]);
      FetchParents(local.graph, local.graph.tiles[tiles[std::min(i + 1, end - 1)]]);
      updates[i % 2].Sort(local, local.graph.tiles[tiles[i]]);
      updates[(i + 1) % 2].Finish(local, tiles);
    }
    updates[(end - 1) % 2].Finish(local, tiles);
  });
}
} // namespace cudaseg::region_growing
