// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"
#include "primitives/union_find.h"
#include "region_growing/graph/seeding.h"
#include "region_growing/rounds/groups.h"
#include "region_growing/streaming/pieces.h"

/** GrowerOn owns the graph's memory and runs the passes of each round in order, on either back end. */
namespace cudaseg::region_growing
{
/** The memory of a graph and of its rounds. GraphBytes must agree with it. */
struct Storage
{
  Storage(Context & context, const Model & model, int64_t nodes, int64_t edgeCount, int64_t tileCount, bool joined)
    : records(context, nodes * model.RecordDoubles())
    , edges(context, edgeCount)
    , tiles(context, tileCount)
    , parents(context, nodes)
    , firstPixels(context, joined ? nodes : 0)
    , choices(context, nodes)
    , firstMembers(context, nodes)
    , links(context, nodes + 1)
    , list(context, std::max(nodes, edgeCount))
    , tops(context, nodes / 2)
    , largeTops(context, nodes / MostMoversInTurn)
    , slots(context, std::min<int64_t>(edgeCount + edgeCount / 2 + 8, FirstItems::Empty))
    , listedTiles(context, 2 * tileCount)
  {
    context.Fill(slots.Data(), 0xff, slots.Bytes());
  }

  Buffer<double>   records;
  Buffer<Edge>     edges;
  Buffer<Tile>     tiles;
  Buffer<uint32_t> parents;
  Buffer<uint32_t> firstPixels;
  Buffer<uint64_t> choices;
  Buffer<uint32_t> firstMembers;
  Buffer<uint32_t> links;
  Buffer<uint32_t> list; ///< Holds the nodes that move, and later the stale edges.
  Buffer<uint32_t> tops;
  Buffer<uint32_t> largeTops;
  Buffer<uint32_t> slots;
  Buffer<uint32_t> listedTiles; ///< TileSelection's list, and its rounds.
};

/** Writes the label of each node. `ranks` has the number of segments before each. */
template <typename TExecutor, typename TLabel>
void
LabelAll(TExecutor executor, uint32_t * parents, const uint32_t * ranks, int64_t count, TLabel * labels)
{
  ForEach(executor, "growing: label", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const bool isLeftOut = Atomic<TExecutor>::Load(parents + i) == None;
    labels[i] =
      static_cast<TLabel>(isLeftOut ? 0 : ranks[FollowLinks<TExecutor>(parents, static_cast<uint32_t>(i))] + 1);
  });
}

template <typename TExecutor>
void
LocateAll(TExecutor        executor,
          const Graph &    graph,
          const uint8_t *  haloDependence,
          int64_t          first,
          int64_t          count,
          const WorkList & pixels)
{
  ForEach(executor, "growing: locate", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const auto     node = static_cast<uint32_t>(first + i);
    const bool     isLeftOut = Atomic<TExecutor>::Load(graph.parents + node) == None;
    const uint32_t root = isLeftOut ? node : FollowLinks<TExecutor>(graph.parents, node);
    pixels.items[i] = isLeftOut ? None : graph.FirstPixel(root);
    if (haloDependence != nullptr && haloDependence[root] != Independent)
    {
      Atomic<TExecutor>::Store(pixels.count, 1U);
    }
  });
}

template <typename TExecutor>
void
ClearChoices(TExecutor executor, uint64_t * choices, int64_t nodes)
{
  ForEach(executor, "growing: clear choices", nodes, [=] CUDASEG_LAMBDA(int64_t i) { choices[i] = Round::NoChoice(); });
}

template <typename TExecutor>
class GrowerOn final : public Grower
{
public:
  GrowerOn(TExecutor executor, const GrowingOptions & options, const Shape & shape, int64_t bands)
    : m_Executor(executor)
    , m_Context(executor.context)
    , m_Shape(shape)
    , m_NoData(options.noData)
    , m_Weights(m_Context, BandWeightsFor(options, bands))
    , m_Counters(m_Context, /* rounds between two clearings */ 128)
  {
    m_Round.graph.model = ModelFor(options, shape, bands);
    m_Round.graph.model.bandWeights = m_Weights.Data();
    m_Round.bestFit = options.rule == MergeRule::BestFit ? 1 : 0;
  }

  void
  Start(const GrowingInput & input, int64_t first, int64_t end) override
  {
    const Shape       window{ m_Shape.nx, m_Shape.ny, end - first };
    const int64_t     slice = window.Slice();
    const PixelTiling tiling(window, first);
    Allocate(window.Count(), window.Count() * tiling.Axes(), tiling, /* joined */ false);
    m_Round.graph.firstPixel = static_cast<uint32_t>(first * slice);
    input.pixels.Visit(PixelTypes{}, [&](const auto * pixels) {
      SeedRecords(
        m_Executor, m_Round, pixels, input.mask, window, first, NoDataIn<Pointee<decltype(pixels)>>(m_NoData));
    });
    SeedEdges(m_Executor, m_Round.graph, input.segments, input.zones, tiling);
    if (window.nz < m_Shape.nz)
    {
      m_HaloDependence.emplace(m_Context, m_Nodes).Zero();
      m_Context.Fill(HaloDependence(), Dependent, first > 0 ? slice : 0);
      m_Context.Fill(HaloDependence() + m_Nodes - slice, Dependent, end < m_Shape.nz ? slice : 0);
    }
  }

  void
  Join(int64_t nodes, int64_t edges, const std::vector<RankWord> & ranks, const PieceSource & forEachPiece) override
  {
    const PixelTiling tiling(m_Shape, 0);
    Allocate(nodes, edges, tiling, /* joined */ true);
    JoinPieces(m_Executor, m_Round, m_Tiles.all, Buffer<RankWord>(m_Context, ranks).Data(), forEachPiece);
  }

  void
  Begin(const Phase & phase) override
  {
    m_Round.phase = phase;
    m_Tiles.listed = {};
    ClearChoices(m_Executor, m_Round.choices, m_Nodes);
    WeighAndOffer(
      m_Executor, m_Round, m_Tiles, { m_Storage->list.Data(), &NewCounters()->stale }, /* startsPhase */ true);
  }

  int64_t
  Advance() override
  {
    if (m_HaloDependence)
    {
      AdvanceHaloDependence(m_Executor, m_Round, AllTiles(), HaloDependence(), m_Nodes);
    }
    return MergePairs();
  }

  void
  JoinGiven() override
  {
    Begin(GivenPhase);
    while (MergePairs() > 0)
    {
    }
  }

  int64_t
  CountSegments() override
  {
    return RankSegments(m_Executor, m_Round, 0, m_Nodes, m_Round.links);
  }

  void
  Label(Pixels labels) override
  {
    labels.Visit(LabelTypes{},
                 [&](auto * typed) { LabelAll(m_Executor, m_Round.graph.parents, m_Round.links, m_Nodes, typed); });
  }

  const uint32_t *
  Locate(int64_t first, int64_t end) override
  {
    if (m_HaloDependence)
    {
      SpreadHaloDependence(m_Executor, m_Round, AllTiles(), HaloDependence(), Dependent);
    }
    const WorkList pixels{ m_Storage->list.Data(), &NewCounters()->stale }; // The count says whether any is dependent.
    LocateAll(m_Executor, m_Round.graph, HaloDependence(), first, end - first, pixels);
    return m_Context.Read(pixels.count) == 0 ? pixels.items : nullptr;
  }

  void
  Extract(int64_t first, int64_t end, bool withEdges, const PieceSink & take) override
  {
    const int64_t step = PieceNodes(m_Nodes);
    for (int64_t node = first; node < end; node += step)
    {
      take(ExtractSegments(m_Executor, m_Round, node, std::min(end, node + step)));
    }
    TileSelection some = AllTiles();
    const int64_t tilesBefore = some.tiling.firstSlice / some.tiling.box.nz * some.tiling.grid.Slice();
    for (int64_t tile = 0; withEdges && tile < m_Tiles.all; tile += some.all)
    {
      some.all = std::min(DivideUp(m_Tiles.all * step, m_Nodes), m_Tiles.all - tile);
      Graph graph = m_Round.graph;
      graph.tiles += tile;
      take({ {},
             {},
             ExtractEdges(m_Executor,
                          graph,
                          some,
                          static_cast<uint32_t>(tilesBefore + tile),
                          first,
                          end,
                          { m_Storage->list.Data(), &NewCounters()->stale }) });
    }
  }

private:
  int64_t
  Nodes() const override
  {
    return m_Nodes;
  }

  /** The lengths of a round's lists. */
  struct Counters
  {
    uint32_t movers;
    uint32_t tops;
    uint32_t largeGroups;
    uint32_t stale;
  };

  Counters *
  NewCounters()
  {
    if (m_UsedCounters % m_Counters.Count() == 0)
    {
      m_Counters.Zero();
    }
    return m_Counters.Data() + m_UsedCounters++ % m_Counters.Count();
  }

  /** Makes room for a graph. One no larger than the last reuses its memory, unless it is `joined` from Pieces. */
  void
  Allocate(int64_t nodes, int64_t edges, const PixelTiling & tiling, bool joined)
  {
    const int64_t tiles = tiling.grid.Count();
    m_HaloDependence.reset();
    if (!m_Storage || joined || nodes > m_Storage->parents.Count())
    {
      m_Storage.reset();
      m_Storage = std::make_unique<Storage>(m_Context, m_Round.graph.model, nodes, edges, tiles, joined);
    }
    Storage & storage = *m_Storage;
    m_Nodes = m_LiveNodes = nodes;
    m_Round.graph = { m_Round.graph.model,
                      storage.records.Data(),
                      storage.edges.Data(),
                      storage.tiles.Data(),
                      storage.parents.Data(),
                      storage.firstPixels.Data(),
                      0 };
    m_Round.choices = storage.choices.Data();
    m_Round.table = { storage.slots.Data(), static_cast<uint32_t>(storage.slots.Count()), 0 };
    m_Round.firstMembers = storage.firstMembers.Data();
    m_Round.links = storage.links.Data();
    m_Tiles = {};
    m_Tiles.all = tiles;
    m_Tiles.mostEdges = edges;
    m_Tiles.tiling = tiling;
    m_Tiles.isJoined = joined;
    // Under the best-fit rule a proposal can win as soon as a rival has gone, so no tile may be passed over.
    if (m_Round.bestFit == 0 && !m_Context.OnDevice())
    {
      storage.listedTiles.Zero();
      m_Tiles.rounds = storage.listedTiles.Data() + tiles;
    }
  }

  uint8_t *
  HaloDependence() const
  {
    return m_HaloDependence ? m_HaloDependence->Data() : nullptr;
  }

  TileSelection
  AllTiles() const
  {
    TileSelection tiles = m_Tiles;
    tiles.listed = {};
    return tiles;
  }

  /** Selects the tiles of the merged segments, if those are few. Otherwise finding them would cost more than it saves.
   */
  void
  SelectTiles(const uint32_t * tops, int64_t count)
  {
    m_Tiles.listed = {};
    if (m_Tiles.rounds != nullptr && count < 2 * m_Tiles.all)
    {
      m_ListedTiles = 0;
      m_Tiles.listed = { m_Storage->listedTiles.Data(), &m_ListedTiles };
      ++m_Tiles.round;
      ParallelRanges(m_Context, count, 512, [&](int64_t begin, int64_t end) {
        std::for_each(tops + begin, tops + end, [&](uint32_t top) {
          m_Tiles.Add(m_Round.graph[m_Round.graph.parents[top] & None]);
        });
      });
    }
  }

  /** Uses as much of the table as the live nodes' edges need, so that it stays in the cache. */
  void
  ScaleTable()
  {
    const int64_t wanted = m_LiveNodes * (m_Shape.ny > 1 ? 16 : 8);
    const int64_t size = std::min<int64_t>(wanted, m_Round.table.size);
    m_Round.table.scale = static_cast<uint32_t>(std::min<int64_t>((size << 29) / m_Nodes, UINT32_MAX));
  }

  /** Runs a round without tracking dependence on the halo, and returns how many segments were absorbed. */
  int64_t
  MergePairs()
  {
    Counters * const counters = NewCounters();
    uint32_t * const list = m_Storage->list.Data();
    const Groups     groups{ m_Round, HaloDependence() };
    const WorkList   movers{ list, &counters->movers };
    const WorkList   tops{ m_Storage->tops.Data(), &counters->tops };
    MatchAll(m_Executor, m_Round, m_Nodes, m_Tiles, movers);
    GatherAll(m_Executor, groups, movers, m_LiveNodes, tops);
    WithBands(m_Round.graph.model, [&](auto bands) {
      MergeAll<decltype(bands)::value>(
        m_Executor, groups, tops, m_LiveNodes / 2, { m_Storage->largeTops.Data(), &counters->largeGroups });
    });
    const Counters found = m_Context.Read(counters);
    if (found.movers == 0)
    {
      return 0;
    }
    if (found.largeGroups > 0)
    {
      m_Context.Copy(list + found.movers, m_Storage->largeTops.Data(), found.largeGroups * sizeof(uint32_t));
      MergeLargeGroups(m_Executor, groups, list, found.movers + found.largeGroups, m_Shape.Count());
    }
    m_LiveNodes -= found.movers;

    const WorkList stale{ list, &counters->stale };
    SelectTiles(tops.items, found.tops);
    ScaleTable();
    UpdateEdges(m_Executor, m_Round, m_Tiles, stale);
    WithBands(m_Round.graph.model, [&](auto bands) {
      SettleAll<decltype(bands)::value>(m_Executor, m_Round.graph, tops.items, found.tops);
    });
    WeighAndOffer(m_Executor, m_Round, m_Tiles, stale, /* startsPhase */ false);
    return found.movers;
  }

  TExecutor             m_Executor;
  Context &             m_Context;
  Shape                 m_Shape;
  std::optional<double> m_NoData;
  Buffer<double>        m_Weights;
  Buffer<Counters>      m_Counters;
  int64_t               m_UsedCounters = 0;

  std::unique_ptr<Storage>       m_Storage;
  std::optional<Buffer<uint8_t>> m_HaloDependence;
  Round                          m_Round{};
  TileSelection                  m_Tiles;
  uint32_t                       m_ListedTiles = 0;
  int64_t                        m_Nodes = 0;
  int64_t                        m_LiveNodes = 0; ///< The pixels that are left out count too.
};
} // namespace cudaseg::region_growing
