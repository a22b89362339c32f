// SPDX-License-Identifier: Apache-2.0
#include "region_growing/rounds/passes.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "region_growing/rounds/weigh_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each loop here has no branch that depends on the data, or runs over a list that such a loop has made.
HWY_BEFORE_NAMESPACE();
namespace cudaseg::region_growing::HWY_NAMESPACE
{
template <int TBands>
HWY_INLINE void
FetchEnds(const Graph & graph, const Edge & edge)
{
  constexpr int64_t bytes = (HeadDoubles + 2 * int64_t{ TBands != 0 ? TBands : 8 }) * sizeof(double);
  Prefetch(&graph[edge.A()], bytes);
  Prefetch(&graph[edge.B()], bytes);
}

/** Round::Weigh for the usual model, in two loops: the bands of a pair fill a vector, and then several pairs do. */
template <int TBands>
HWY_INLINE void
WeighByPerimeters(const Round & round, Edge * const * edges, int64_t count)
{
  Graph graph = round.graph;
  graph.model.bands = TBands != 0 ? TBands : graph.model.bands;
  graph.model.moments = graph.model.volumetric = 0;
  const Model & model = graph.model;
  double        colours[Tile::MostEdges];
  double        parts[Tile::MostEdges];
  double        perimeters[Tile::MostEdges];
  int32_t       areas[2][Tile::MostEdges];
  int32_t       sides[2][Tile::MostEdges];
  for (int64_t k = 0; k < count; ++k)
  {
    FetchEnds<TBands>(graph, *edges[std::min(k + 16, count - 1)]);
    const Segment & a = graph[edges[k]->A()];
    const Segment & b = graph[edges[k]->B()];
    colours[k] = model.UnitedColour<TBands>(a, b);
    parts[k] = a.heterogeneity + b.heterogeneity;
    perimeters[k] = a.perimeter + b.perimeter - 2 * edges[k]->length;
    areas[0][k] = static_cast<int32_t>(a.area);
    areas[1][k] = static_cast<int32_t>(b.area);
    sides[0][k] = Model::UnitedSide(a, b, 0);
    sides[1][k] = Model::UnitedSide(a, b, 2);
  }
  const Model flat{ nullptr, model.compactWeight, model.smoothWeight, 0, /* moments */ 0, /* volumetric */ 0 };
  for (int64_t k = 0; k < count; ++k)
  {
    const double box[3] = { static_cast<double>(sides[0][k]), 1, static_cast<double>(sides[1][k]) };
    colours[k] += flat.ShapeTerm(areas[0][k] + areas[1][k], perimeters[k], box, nullptr);
  }
  const Phase phase = round.phase;
  float       costs[Tile::MostEdges];
  for (int64_t k = 0; k < count; ++k)
  {
    costs[k] = phase.Rate(Model::Rise(parts[k], colours[k]), portable::Min(areas[0][k], areas[1][k]));
  }
  for (int64_t k = 0; k < count; ++k)
  {
    Round::SetCost(*edges[k], costs[k], areas[0][k], areas[1][k]);
  }
}

/** Most offers lose to one of the same tile. So each node's best there is found first, in a small table of the thread's
 * own, and only that goes on to the shared choices. */
class TileOffers
{
public:
  void
  OfferAll(const Round & round, const Tile & tile)
  {
    const Edge * edges = round.graph.edges + tile.first;
    uint16_t     open[Tile::MostEdges];
    size_t       count = 0;
    for (uint32_t k = 0; k < tile.count; ++k)
    {
      open[count] = static_cast<uint16_t>(k);
      count += IsOpen{}(edges[k]) ? 1 : 0;
    }
    const auto forEachEnd = [&](const auto & visit) {
      for (size_t k = 0; k < count; ++k)
      {
        const Edge & edge = edges[open[k]];
        visit(edge.A(), edge.cost, 2 * open[k]);
        visit(edge.B(), edge.cost, 2 * open[k] + 1);
      }
    };
    // An entry starts as the node's present choice. One that two nodes share goes to the last of them.
    forEachEnd([&](uint32_t node, float, int) {
      EntryOf(node) = { node, Choice::Of(Atomic<Cpu>::Load(round.choices + node)).cost };
    });
    forEachEnd([&](uint32_t node, float cost, int) {
      Entry &     entry = EntryOf(node);
      const float least = cost < entry.cost ? cost : entry.cost;
      (entry.node == node ? entry : m_Entries.back()).cost = least;
    });
    uint16_t best[2 * Tile::MostEdges];
    size_t   bestCount = 0;
    forEachEnd([&](uint32_t node, float cost, int end) {
      const Entry & entry = EntryOf(node);
      best[bestCount] = static_cast<uint16_t>(end);
      bestCount += static_cast<size_t>((entry.node != node) | (cost <= entry.cost));
    });
    size_t newCount = 0;
    for (size_t k = 0; k < bestCount; ++k)
    {
      const uint32_t * ends = &edges[best[k] / 2].a;
      const uint64_t   choice = Atomic<Cpu>::Load(round.choices + (ends[best[k] % 2] & None));
      best[newCount] = best[k];
      newCount += ((static_cast<uint32_t>(choice) ^ ends[1 - best[k] % 2]) & None) != 0 ? 1 : 0;
    }
    for (size_t k = 0; k < newCount; ++k)
    {
      const Edge &     edge = edges[best[k] / 2];
      const uint32_t * ends = &edge.a;
      round.Offer<Cpu>(ends[best[k] % 2], ends[1 - best[k] % 2] & None, edge.cost);
    }
  }

private:
  static constexpr int Bits = 11;

  struct Entry
  {
    uint32_t node;
    float    cost;
  };

  Entry &
  EntryOf(uint32_t node)
  {
    return m_Entries[node * 0x9e3779b9U >> (32 - Bits)];
  }

  std::array<Entry, (1 << Bits) + 1> m_Entries; ///< The last takes the stores that are not wanted.
};

/** The edges of a tile that are to be weighed. They are found a tile ahead, so that their records arrive in time. */
template <int TBands>
struct StaleEdges
{
  static constexpr int64_t Ahead = 16;

  void
  Find(const Round & round, const Tile & tile, bool takesAll)
  {
    Edge * const first = round.graph.edges + tile.first;
    int64_t      found = 0;
    for (Edge * edge = first; edge != first + tile.count; ++edge)
    {
      edges[found] = edge;
      found += static_cast<int>(edge->length != 0) & (static_cast<int>(edge->IsStale()) | static_cast<int>(takesAll));
    }
    count = found;
    for (int64_t k = 0; k < std::min(count, Ahead); ++k)
    {
      FetchEnds<TBands>(round.graph, *edges[k]);
    }
    for (int64_t k = 0; k < count; ++k)
    {
      Prefetch(round.choices + edges[k]->A());
      Prefetch(round.choices + edges[k]->B());
    }
    for (int64_t k = 0; !takesAll && k < count; ++k)
    {
      round.ClearSlot(*edges[k]);
    }
  }

  void
  Weigh(const Round & round) const
  {
    const Graph & graph = round.graph;
    if (round.phase.givenOnly == 0 && graph.model.moments == 0 && graph.model.volumetric == 0)
    {
      return WeighByPerimeters<TBands>(round, edges, count);
    }
    for (int64_t k = 0; k < count; ++k)
    {
      FetchEnds<TBands>(graph, *edges[std::min(k + Ahead, count - 1)]);
      round.Weigh<Cpu, TBands>(*edges[k]);
    }
  }

  Edge *  edges[Tile::MostEdges];
  int64_t count;
};

template <int TBands>
HWY_FLATTEN void
WeighTiles(const Round & shared, const TileSelection & tiles, int64_t begin, int64_t end, bool startsPhase)
{
  const Round        round = shared; // No store can alias the copy.
  const auto         tileAt = [&](int64_t i) { return round.graph.tiles[tiles[i]]; };
  TileOffers         offers;
  StaleEdges<TBands> stale[2];
  stale[begin % 2].Find(round, tileAt(begin), startsPhase);
  for (int64_t i = begin; i < end; ++i)
  {
    FetchTile(round.graph, tiles[std::min(i + 3, end - 1)]);
    if (i + 1 < end)
    {
      stale[(i + 1) % 2].Find(round, tileAt(i + 1), startsPhase);
    }
    stale[i % 2].Weigh(round);
    offers.OfferAll(round, tileAt(i));
  }
}
} // namespace cudaseg::region_growing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::region_growing
{
namespace
{
template <int TBands>
void
WeighWithBands(const Round & round, const TileSelection & tiles, int64_t begin, int64_t end, bool startsPhase)
{
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(WeighTiles<TBands>)(round, tiles, begin, end, startsPhase);
}
} // namespace

void
WeighAndOffer(Cpu cpu, const Round & round, const TileSelection & tiles, const WorkList & /* stale */, bool startsPhase)
{
  WithBands(round.graph.model, [&](auto bands) {
    ParallelRanges(cpu.context, tiles.Count(), TileGrain(cpu.context, tiles.Count()), [&](int64_t begin, int64_t end) {
      WeighWithBands<decltype(bands)::value>(round, tiles, begin, end, startsPhase);
    });
  });
}
} // namespace cudaseg::region_growing
#endif
