// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "region_growing/graph/packing.h"
#include "region_growing/graph/seeding.h"

/** GrowerOn owns the graph's memory and runs the passes of each round in order, on either back end. */
namespace cudaseg::region_growing
{
/** The memory of a graph and of its rounds. GraphBytes must agree with it. */
struct Storage
{
  Storage(Context & context, const Model & model, int64_t nodes, int64_t blocks, bool joined)
    : records(context, nodes * model.RecordDoubles())
    , slots(context, blocks * BlockSlots(model))
    , nextBlocks(context, blocks)
    , parents(context, nodes)
    , firstPixels(context, joined ? nodes : 0)
    , choices(context, nodes)
    , stamps(context, nodes)
    , firstMembers(context, nodes)
    , links(context, nodes + 1)
    , active(context, nodes)
    , spare(context, nodes)
    , groups(context, nodes / 2)
    , deferred(context, 2 * (blocks * BlockSlots(model) / 32))
    , arena(context, nodes / 8 + 64)
  {}

  Buffer<double>   records;
  Buffer<Edge>     slots;
  Buffer<uint32_t> nextBlocks;
  Buffer<uint32_t> parents;
  Buffer<uint32_t> firstPixels;
  Buffer<Choice>   choices;
  Buffer<uint32_t> stamps;
  Buffer<uint32_t> firstMembers;
  Buffer<uint32_t> links;
  Buffer<uint32_t> active;
  Buffer<uint32_t> spare; ///< Holds the nodes that move, and later the next round's active nodes.
  Buffer<uint32_t> groups;
  Buffer<uint32_t> deferred; ///< Two lists for Overflow. Only nodes with 32 edges or more get there.
  Buffer<Edge>     arena;
};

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
    , m_Counters(m_Context, 1)
  {
    m_Round.graph.model = ModelFor(options, shape, bands);
    m_Round.graph.model.bandWeights = m_Weights.Data();
    m_Round.graph.blockSlots = BlockSlots(m_Round.graph.model);
    m_Round.bestFit = options.rule == MergeRule::BestFit ? 1 : 0;
  }

  void
  Start(const GrowingInput & input, int64_t first, int64_t end) override
  {
    const Shape   window{ m_Shape.nx, m_Shape.ny, end - first };
    const int64_t slice = window.Slice();
    Allocate(window.Count(), window.Count(), /* joined */ false);
    m_Round.graph.firstPixel = static_cast<uint32_t>(first * slice);
    input.pixels.Visit(PixelTypes{}, [&](const auto * pixels) {
      SeedRecords(
        m_Executor, m_Round, pixels, input.mask, window, first, NoDataIn<Pointee<decltype(pixels)>>(m_NoData));
    });
    SeedEdges(m_Executor, m_Round, input.segments, input.zones, window);
    if (window.nz < m_Shape.nz)
    {
      m_HaloDependence.emplace(m_Context, m_Nodes).Zero();
      m_Context.Fill(HaloDependence(), Dependent, first > 0 ? slice : 0);
      m_Context.Fill(HaloDependence() + m_Nodes - slice, Dependent, end < m_Shape.nz ? slice : 0);
    }
  }

  void
  Reserve(int64_t nodes, int64_t blocks, const std::vector<RankWord> & ranks) override
  {
    Allocate(nodes, blocks, /* joined */ true);
    m_Ranks = std::make_unique<Buffer<RankWord>>(m_Context, ranks);
    m_AddedNodes = 0;
    m_AddedBlocks = static_cast<uint32_t>(nodes);
  }

  void
  Add(const Piece & piece) override
  {
    m_AddedBlocks += InsertPiece(m_Executor, m_Round, piece, m_Ranks->Data(), m_AddedNodes, m_AddedBlocks);
    m_AddedNodes += static_cast<uint32_t>(piece.firstPixels.size());
  }

  void
  Begin(const Phase & phase) override
  {
    m_Ranks.reset();
    m_Round.phase = phase;
    m_Round.now += 2;
    WakeAll(m_Executor, m_Round, m_Nodes, NewList(m_Storage->active));
    m_Active = ReadCounters().listed;
    Choose();
  }

  int64_t
  Advance() override
  {
    if (m_HaloDependence)
    {
      AdvanceHaloDependence(m_Executor, m_Round, HaloDependence(), m_Nodes);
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
    labels.Visit(LabelTypes{}, [&](auto * typed) {
      LabelAll(m_Executor, m_Round, m_Origins, m_Round.links, m_StartingNodes, typed);
    });
  }

  const uint32_t *
  Locate(int64_t first, int64_t end) override
  {
    if (m_HaloDependence)
    {
      SpreadHaloDependence(m_Executor, m_Round, HaloDependence(), m_Nodes, Dependent);
    }
    const WorkList list = NewList(m_Storage->spare);
    LocateAll(m_Executor, m_Round, HaloDependence(), first, end - first, list.items, list.count);
    return ReadCounters().listed == 0 ? list.items : nullptr;
  }

  Piece
  Extract(int64_t first, int64_t end, bool whole) override
  {
    return ExtractPiece(m_Executor, m_Round, first, end, whole);
  }

private:
  int64_t
  Nodes() const override
  {
    return m_Nodes;
  }

  void
  Pack() override
  {
    const Storage &   storage = *m_Storage;
    const RecordSpace space{ storage.records.Data() + storage.records.Count(), m_StartingNodes };
    const int64_t     nodes =
      PackGraph(m_Executor, m_Round, m_Nodes, space, m_Origins, storage.spare.Data(), storage.groups.Data());
    if (nodes < m_Nodes)
    {
      m_Nodes = nodes;
      m_Origins = space.Origins();
      m_Round.graph.firstPixels = space.FirstPixels();
      ListActive(m_Executor, m_Round, m_Nodes, NewList(storage.active));
      m_Active = ReadCounters().listed;
    }
  }

  struct Counters
  {
    uint64_t arenaUsed = 0;
    uint64_t complementOfLargest = ~uint64_t{};
    uint32_t listed = 0;
    uint32_t deferred = 0;
  };

  /** Makes room for a graph. One no larger than the last reuses its memory, unless it is `joined` from Pieces. */
  void
  Allocate(int64_t nodes, int64_t blocks, bool joined)
  {
    m_HaloDependence.reset();
    if (!m_Storage || joined || nodes > m_Storage->parents.Count())
    {
      m_Storage.reset();
      m_Storage = std::make_unique<Storage>(m_Context, m_Round.graph.model, nodes, blocks, joined);
    }
    const Storage & storage = *m_Storage;
    m_Nodes = nodes;
    m_StartingNodes = nodes;
    m_Origins = nullptr;
    m_Round.graph = { m_Round.graph.model,
                      storage.records.Data(),
                      storage.slots.Data(),
                      storage.nextBlocks.Data(),
                      storage.parents.Data(),
                      storage.firstPixels.Data(),
                      0,
                      m_Round.graph.blockSlots };
    m_Round.choices = storage.choices.Data();
    m_Round.stamps = storage.stamps.Data();
    m_Round.firstMembers = storage.firstMembers.Data();
    m_Round.links = storage.links.Data();
    m_Round.now = 0;
  }

  uint8_t *
  HaloDependence() const
  {
    return m_HaloDependence ? m_HaloDependence->Data() : nullptr;
  }

  Counters
  ReadCounters() const
  {
    return m_Context.Read(m_Counters.Data());
  }

  WorkList
  NewList(const Buffer<uint32_t> & items)
  {
    m_Context.Fill(&m_Counters.Data()->listed, 0, sizeof(uint32_t));
    return { items.Data(), &m_Counters.Data()->listed };
  }

  /** Runs a pass that tidies, and again on the nodes that it put off, until none is left. Returns the list's length. */
  template <typename TPass>
  int64_t
  UntilTidy(const uint32_t * nodes, int64_t count, const TPass & pass)
  {
    Storage &  storage = *m_Storage;
    Counters * counters = m_Counters.Data();
    for (int turn = 0;; ++turn)
    {
      m_Context.Fill(&counters->arenaUsed, 0, sizeof(uint64_t));
      m_Context.Fill(&counters->complementOfLargest, 0xff, sizeof(uint64_t));
      m_Context.Fill(&counters->deferred, 0, sizeof(uint32_t));
      uint32_t * deferred = storage.deferred.Data() + turn % 2 * (storage.deferred.Count() / 2);
      pass(nodes,
           count,
           Overflow{ { storage.arena.Data(), static_cast<uint64_t>(storage.arena.Count()), &counters->arenaUsed },
                     { deferred, &counters->deferred },
                     &counters->complementOfLargest });
      const Counters now = ReadCounters();
      if (now.deferred == 0)
      {
        return now.listed;
      }
      if (const auto largest = static_cast<int64_t>(~now.complementOfLargest); largest > storage.arena.Count())
      {
        storage.arena = Buffer<Edge>(m_Context, 0);
        storage.arena = Buffer<Edge>(m_Context, largest);
      }
      nodes = deferred;
      count = now.deferred;
    }
  }

  /** Runs a round without tracking dependence on the halo, and returns how many segments were absorbed. */
  int64_t
  MergePairs()
  {
    Storage & storage = *m_Storage;
    MatchAll(m_Executor, m_Round, storage.active.Data(), m_Active, NewList(storage.spare));
    const int64_t movers = ReadCounters().listed;
    if (movers == 0)
    {
      return 0;
    }
    GatherAll(m_Executor, m_Round, storage.spare.Data(), movers, NewList(storage.groups));
    const int64_t groups = ReadCounters().listed;
    m_Round.now += 2;
    MergeAll(m_Executor, m_Round, storage.groups.Data(), groups, HaloDependence());

    // A list that is made from a list loses its order, which costs cache misses. So a long one is rebuilt by a scan.
    const bool     scan = groups > m_Nodes / 512;
    const WorkList next = NewList(storage.spare);
    if (m_Round.bestFit != 0)
    {
      KeepProposers(m_Executor, m_Round, storage.active.Data(), m_Active, next);
    }
    m_Active =
      UntilTidy(storage.groups.Data(), groups, [&](const uint32_t * nodes, int64_t count, const Overflow & overflow) {
        SettleAll(m_Executor, m_Round, nodes, count, overflow, scan ? WorkList{} : next);
      });
    if (scan)
    {
      ListActive(m_Executor, m_Round, m_Nodes, NewList(storage.spare));
      m_Active = ReadCounters().listed;
    }
    std::swap(storage.active, storage.spare);
    Choose();
    return movers;
  }

  void
  Choose()
  {
    UntilTidy(
      m_Storage->active.Data(), m_Active, [&](const uint32_t * nodes, int64_t count, const Overflow & overflow) {
        ChooseAll(m_Executor, m_Round, nodes, count, overflow);
      });
  }

  TExecutor             m_Executor;
  Context &             m_Context;
  Shape                 m_Shape;
  std::optional<double> m_NoData;
  Buffer<double>        m_Weights;
  Buffer<Counters>      m_Counters;

  std::unique_ptr<Storage>          m_Storage;
  std::optional<Buffer<uint8_t>>    m_HaloDependence;
  std::unique_ptr<Buffer<RankWord>> m_Ranks;
  Round                             m_Round{};
  int64_t                           m_Nodes = 0;
  int64_t                           m_StartingNodes = 0;
  const uint32_t *                  m_Origins = nullptr;
  int64_t                           m_Active = 0;
  uint32_t                          m_AddedNodes = 0;
  uint32_t                          m_AddedBlocks = 0;
};
} // namespace cudaseg::region_growing
