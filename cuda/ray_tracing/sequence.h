// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/label_range.h"
#include "ray_tracing/features/flux.h"
#include "ray_tracing/labelling/labelling.h"
#include "ray_tracing/merging/merging.h"
#include "ray_tracing/net/strips.h"
#include "ray_tracing/phases.h"
#include "ray_tracing/superpixels/superpixels.h"

#include <chrono>
#include <utility>

/** Runs the four stages of ray tracing in order, on either back end: the flux, the net, labelling and merging. */
namespace cudaseg::ray_tracing
{
struct IsPlaced
{
  const Seed * seeds;

  CUDASEG_HD bool
  operator()(int64_t seed) const
  {
    return seeds[seed].IsPlaced();
  }
};

/** One link can join two planes across a crease that is lost in the noise, or two cells through a gap in an edge map.
 * Merging weighs whole regions and borders, so it decides in place of all but the nearest links. */
inline int32_t
LinkLimitOf(const RayFrame & frame, const RayOptions & options)
{
  const bool leaks = frame.depth || frame.edges;
  return options.linkLimit == 0 && leaks && options.output == RayOutput::Merged ? LeakyBlock : options.linkLimit;
}

template <typename TExecutor>
class Sequence
{
public:
  Sequence(TExecutor          executor,
           Workspace &        workspace,
           const RayFrame &   frame,
           const Shape &      shape,
           const RayOptions & options)
    : m_Executor(executor)
    , m_Workspace(workspace)
    , m_Frame(frame)
    , m_Options(options)
    , m_Net{ LayOut(frame, shape, options), {}, LinkLimitOf(frame, options), nullptr, nullptr, nullptr, nullptr, nullptr }
    , m_Grid(m_Net.picture.grid)
  {}

  RayResult
  Run(Pixels labels)
  {
    const bool           isSparse = m_Options.output == RayOutput::Sparse;
    RayResult::Seconds & seconds = m_Result.seconds;
    m_Result.seeds = m_Grid.Seeds();
    if constexpr (std::is_same_v<TExecutor, Cpu>)
    {
      if (isSparse && Strips::Suit(m_Frame, m_Grid, labels))
      {
        Stage(0.9, seconds.net, [&] { CastNetInStrips(labels); });
        Stage(1, seconds.net, [&] { WriteNet(labels); });
        return m_Result;
      }
    }
    Stage(isSparse ? 0.3 : 0.05, seconds.flux, [&] { FindFlux(); });
    if (MakesClusters(m_Frame, m_Options))
    {
      WriteSuperpixels(labels);
      return m_Result;
    }
    Stage(isSparse ? 0.9 : 0.3, seconds.net, [&] { CastNet(); });
    if (isSparse)
    {
      Stage(1, seconds.net, [&] { WriteNet(labels); });
    }
    else
    {
      uint32_t * bits = TakeBits();
      Stage(0.6, seconds.labelling, [&] { CompleteLabels(m_Executor, m_Net, m_Frame.edges && !m_Frame.depth, bits); });
      Stage(1, seconds.merging, [&] { WriteRegions(bits, labels); });
    }
    return m_Result;
  }

private:
  template <typename TStage>
  void
  Stage(double end, double & seconds, const TStage & stage)
  {
    const auto start = std::chrono::steady_clock::now();
    m_Executor.context.BeginPhase(end);
    stage();
    if (m_Options.timesStages)
    {
      m_Executor.context.Synchronize();
    }
    seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  void
  FindFlux()
  {
    Picture &     picture = m_Net.picture;
    const int64_t size = m_Grid.size;
    picture.features = m_Workspace.Take<int16_t>(Slot::Features, size * picture.channels);
    picture.flux = m_Workspace.Take<uint16_t>(Slot::Flux, size);
    picture.owners = m_Workspace.Take<uint32_t>(Slot::Owners, size);
    picture.inverseDepth = m_Frame.depth ? m_Workspace.Take<int32_t>(Slot::InverseDepth, size) : nullptr;
    float * lines = m_Frame.depth ? m_Workspace.Take<float>(Slot::Lines, 2 * size) : nullptr;

    Prober<TExecutor> prober(m_Executor, m_Workspace, m_Frame, picture);
    const Scaling     scaling = prober.FindScaling(m_Options);
    FillGuards(m_Executor, picture);
    MakePicture(m_Executor, m_Frame, scaling, picture, lines);
    m_Net.limits = prober.FindLimits(m_Options, m_Result.thresholds, [&](double * probes) {
      ForEachCostly(m_Executor, "rays: probe flux", ProbeCount, ProbeFlux{ picture, probes });
    });
  }

  void
  TakeNet()
  {
    const int64_t seeds = m_Grid.Seeds();
    m_Net.seeds = m_Workspace.Take<Seed>(Slot::Seeds, seeds);
    m_Net.means = m_Workspace.Take<float>(Slot::Means, seeds * m_Net.picture.channels);
    m_Net.paths = m_Workspace.Take<uint8_t>(Slot::Paths, seeds * m_Grid.steps * RaysPerSeed);
    m_Net.lengths = m_Workspace.Take<uint16_t>(Slot::Lengths, seeds * RaysPerSeed);
    m_Net.sets = m_Workspace.Take<uint32_t>(Slot::SeedSets, (m_Frame.depth ? 2 : 1) * seeds);
    m_Net.unlimitedSets =
      m_Frame.depth && m_Frame.values && m_Net.linkLimit != m_Options.linkLimit ? m_Net.sets + seeds : nullptr;
  }

  void
  CastNet()
  {
    const int64_t seeds = m_Grid.Seeds();
    TakeNet();
    ForEachCostly(m_Executor, "rays: place seeds", seeds, PlaceSeed{ m_Net });
    TraceRays(m_Executor, m_Net);
    if (m_Frame.depth)
    {
      ForEachCostly(m_Executor, "rays: seed planes", seeds, FitSeedPlane{ m_Net });
    }
    LinkSeeds(m_Executor, m_Net);
  }

  /** Does the work of both FindFlux and CastNet. */
  void
  CastNetInStrips(Pixels labels)
  {
    Prober<TExecutor> prober(m_Executor, m_Workspace, m_Frame, m_Net.picture);
    const Strips      strips(m_Executor, m_Workspace, m_Frame, m_Net.picture, prober.FindScaling(m_Options));
    m_Net.limits = prober.FindLimits(m_Options, m_Result.thresholds, [&](double * probes) { strips.Probe(probes); });
    TakeNet();
    strips.Trace(m_Net, labels);
    LinkSeeds(m_Executor, m_Net);
  }

  void
  WriteNet(Pixels labels)
  {
    const int64_t groups = DivideUp(m_Grid.Seeds(), 32);
    auto *        scratch = m_Workspace.Take<uint32_t>(Slot::Bits, 2 * groups + 1);
    m_Result.regions =
      NumberSets(m_Executor, m_Net.sets, m_Grid.Seeds(), scratch, scratch + groups, IsPlaced{ m_Net.seeds });
    RequireLabelsFit(m_Result.regions, labels.Type(), "regions");
    const uint64_t unvisited = m_Options.unvisited;
    if (unvisited != 0 && (unvisited <= m_Result.regions || unvisited > LargestLabel(labels.Type())))
    {
      throw Error(ErrorKind::InvalidInput,
                  "the label for unvisited pixels, " + std::to_string(unvisited) + ", must be above the net's " +
                    std::to_string(m_Result.regions) + " regions and at most " +
                    std::to_string(LargestLabel(labels.Type())));
    }
    Paint(m_Executor, m_Net.picture, m_Net.sets, unvisited, labels);
  }

  /** Labelling uses these four bit images. Merging reuses the first two for runs, and the last two to number sets. */
  uint32_t *
  TakeBits()
  {
    return m_Workspace.Take<uint32_t>(Slot::Bits, int64_t{ 4 } * m_Grid.Words() + 1);
  }

  uint64_t
  MinimumSize() const
  {
    return m_Options.minimumSize.value_or(m_Grid.CellArea() / 2);
  }

  /** Returns the runs of the owners, united into connected pieces, and the number of runs. */
  std::pair<Runs, int64_t>
  FindPieces(uint32_t * bits)
  {
    const int64_t words = m_Grid.Words();
    const Runs    runs{ m_Net.picture,
                        bits,
                        bits + words,
                        m_Workspace.Take<uint32_t>(Slot::RunsBefore, words + 1),
                        m_Workspace.Take<uint32_t>(Slot::RunSets, int64_t{ m_Grid.nx } * m_Grid.Rows()) };
    ForEachCostly(m_Executor, "rays: find runs", words + 1, FindRuns{ runs });
    ExclusiveScan(m_Executor, runs.before, words + 1);
    const int64_t count = m_Executor.context.Read(runs.before + words);
    StartSets(m_Executor, runs.sets, count);
    ForEachCostly(m_Executor, "rays: unite runs", words, UniteRuns<TExecutor>{ runs });
    return { runs, count };
  }

  void
  WriteSuperpixels(Pixels labels)
  {
    Superpixels<TExecutor> superpixels(m_Executor, m_Workspace, m_Frame, m_Options, m_Net.picture);
    Stage(0.6, m_Result.seconds.labelling, [&] { superpixels.Cluster(m_Net.limits); });
    Stage(1, m_Result.seconds.merging, [&] {
      uint32_t * bits = TakeBits();
      const auto [runs, count] = FindPieces(bits);
      m_Result.regions = superpixels.Write(runs, count, MinimumSize(), bits + int64_t{ 2 } * m_Grid.Words(), labels);
    });
  }

  void
  WriteRegions(uint32_t * bits, Pixels labels)
  {
    uint32_t * roots = bits + int64_t{ 2 } * m_Grid.Words();
    uint32_t * rootsBefore = roots + m_Grid.Words();
    const auto [runs, count] = FindPieces(bits);
    const auto pieces = static_cast<int64_t>(NumberSets(m_Executor, runs.sets, count, roots, rootsBefore));

    const Regions regions{ m_Net.picture.valueChannels, m_Frame.depth.has_value(), nullptr, nullptr, nullptr, nullptr };
    const Scorer  scorer{
      regions,         m_Net.limits, static_cast<float>(m_Grid.CellArea()), m_Grid.Is3D(), m_Frame.edges.has_value(),
      m_Frame.isColour
    };
    FlattenSets(m_Executor, m_Net.unlimitedSets, m_Net.unlimitedSets != nullptr ? m_Grid.Seeds() : 0);
    // At worst no piece merges, and each gets a row in the table. In 3D both tables of borders may also have to double.
    m_Workspace.ExpectMore((m_Options.measure ? pieces * RegionTable::BytesPerRegion(m_Frame) : 0) +
                           (m_Grid.Is3D() ? 2 * sizeof(Border) * BorderSlotsFor(m_Grid, pieces) : 0));
    Merger<TExecutor> merger(m_Executor, m_Workspace, runs, m_Net.unlimitedSets, Max<int64_t>(pieces, 1), scorer);
    merger.Merge(m_Options.output == RayOutput::Merged && m_Options.linkLimit == 0, MinimumSize());
    m_Result.regions = NumberSets(m_Executor, merger.Sets(), pieces, roots, rootsBefore);
    RequireLabelsFit(m_Result.regions, labels.Type(), "regions");
    Paint(m_Executor, runs, merger.Sets(), labels);
  }

  TExecutor          m_Executor;
  Workspace &        m_Workspace;
  const RayFrame &   m_Frame;
  const RayOptions & m_Options;
  Net                m_Net;
  const Grid &       m_Grid;
  RayResult          m_Result;
};
} // namespace cudaseg::ray_tracing
