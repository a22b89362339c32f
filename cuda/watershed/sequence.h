// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/label_range.h"
#include "watershed/descent/descent.h"
#include "watershed/markers/exit_delays.h"
#include "watershed/markers/flooding.h"
#include "watershed/markers/whole_lakes.h"
#include "watershed/merging/painting.h"
#include "watershed/merging/forest.h"
#include "watershed/plateaus/plateau_search.h"

#include <limits>

/** Runs the watershed's stages on either back end: directions, plateaus, descent, merging and painting. */
namespace cudaseg::watershed
{
template <typename TExecutor, typename TLabel>
void
FollowPaths(TExecutor executor, const Flow & flow, TLabel * labels)
{
  // On a GPU the other voxels of a short path are being labelled at the same moment, and scattered writes are slow.
  const int shortWalk = std::is_same_v<TExecutor, Gpu> ? 32 : 1;
  ForEach(executor, "watershed: follow paths", flow.shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    FollowPath<TExecutor>(flow, labels, i, shortWalk);
  });
}

/** Writes the ids of the ends, from `firstId` on. */
template <typename TExecutor>
void
NumberEnds(TExecutor executor, const Flow & flow, const Ends & ends, uint32_t firstId, uint32_t * ids)
{
  const int64_t halo = ends.halos ? flow.shape.Slice() : 0;
  const int64_t upper = flow.shape.Count() - halo;
  if (!ends.markerValues.empty())
  {
    ends.markers.Visit(LabelTypes{}, [&](const auto * markers) {
      NumberMarkers(executor, markers, ends.markerValues, flow.codes, halo, upper, firstId, ids);
    });
  }
  const auto firstHaloId = static_cast<uint32_t>(firstId + ends.markerValues.size());
  ForEach(executor, "watershed: number halos", halo, [=] CUDASEG_LAMBDA(int64_t i) {
    ids[i] = static_cast<uint32_t>(firstHaloId + i);
    ids[upper + i] = static_cast<uint32_t>(firstHaloId + halo + i);
  });
}

/** Numbers the minima and labels every voxel. With `ends`, labels are uint32 and the caller reports progress. */
template <typename TIndex, typename TExecutor>
uint64_t
LabelBasinsWith(TExecutor executor, const Problem & problem, const Flow & flow, const Ends * ends)
{
  const Shape            grid = BitImage::GridFor(flow.shape);
  const Buffer<uint32_t> words(executor.context, grid.Count());
  const BitImage         bits{ words.Data(), grid };
  MarkMinima(executor, flow, bits);
  const Components<TIndex> minima = FindComponents<TIndex>(executor, bits, flow.fullyConnected);
  const uint64_t others = ends == nullptr ? 0 : ends->markerValues.size() + (ends->halos ? 2 * flow.shape.Slice() : 0);
  const uint64_t largest = minima.count + others;
  RequireLabelsFit(largest, problem.labels.Type(), "basins");
  if (ends == nullptr)
  {
    executor.context.BeginPhase(1);
  }

  const bool jump = problem.options.descent == Descent::PointerJumping &&
                    static_cast<uint64_t>(flow.shape.Count()) <= LargestLabel(problem.labels.Type()) - largest;
  if (!jump)
  {
    problem.labels.Visit(LabelTypes{},
                         [&](auto * labels) { PaintComponents(executor, minima.labels, flow.shape, labels); });
  }
  if (others > 0)
  {
    NumberEnds(executor, flow, *ends, static_cast<uint32_t>(minima.count + 1), problem.labels.As<uint32_t>());
  }
  if (jump)
  {
    JumpPointers(executor, problem, flow, { minima.labels, largest, others > 0 });
  }
  else
  {
    problem.labels.Visit(LabelTypes{}, [&](auto * labels) { FollowPaths(executor, flow, labels); });
  }
  return minima.count;
}

template <typename TExecutor>
uint64_t
LabelBasins(TExecutor executor, const Problem & problem, const Flow & flow, const Ends * ends)
{
  return problem.options.wideIndices || flow.shape.Count() > std::numeric_limits<uint32_t>::max()
           ? LabelBasinsWith<uint64_t>(executor, problem, flow, ends)
           : LabelBasinsWith<uint32_t>(executor, problem, flow, ends);
}

template <typename TExecutor>
void
WriteNumbers(TExecutor executor, uint64_t * table, int64_t count)
{
  ForEach(executor, "watershed: count up", count, [=] CUDASEG_LAMBDA(int64_t i) { table[i] = i; });
}

template <typename TExecutor>
void
ClearMeasures(TExecutor executor, BasinMeasures * measures, int64_t count)
{
  ForEach(executor, "watershed: clear measures", count, [=] CUDASEG_LAMBDA(int64_t i) { measures[i] = {}; });
}

template <typename TExecutor>
class OperationsOn final : public Operations
{
public:
  explicit OperationsOn(TExecutor executor)
    : m_Executor(executor)
  {}

  uint64_t
  Segment(const Problem & problem) override
  {
    Context &          context = m_Executor.context;
    const int64_t      voxels = problem.shape.Count();
    const Buffer<Code> codes(context, voxels + CodePadding);
    context.Fill(codes.Data() + voxels, Masked, CodePadding);
    const Flow flow{ codes.Data(), problem.shape, problem.options.fullyConnected };

    context.BeginPhase(0.25);
    const Buffer<uint32_t> exits = NewExitBits(flow);
    FindDirections(m_Executor, problem, flow, { exits.Data() });
    context.BeginPhase(0.4);
    PlateauSearch<TExecutor>(m_Executor, flow).FromExits(problem.relief, { exits.Data() });
    context.BeginPhase(0.55);
    return LabelBasins(m_Executor, problem, flow, nullptr);
  }

  void
  StartFlow(const Problem & problem, ConstPixels markers, const Flow & flow) override
  {
    if (!m_UnlistedFront)
    {
      m_UnlistedFront.emplace(m_Executor.context, 1).Zero();
    }
    m_Executor.context.Fill(flow.codes + flow.shape.Count(), Masked, CodePadding);
    const Buffer<uint32_t> exits = NewExitBits(flow);
    FindDirections(m_Executor, problem, flow, { exits.Data() });
    if (markers.Data() != nullptr)
    {
      markers.Visit(LabelTypes{}, [&](const auto * values) { PinMarkers(m_Executor, values, flow, { exits.Data() }); });
    }
    JoinExits(m_Executor, problem.relief, flow, { exits.Data() }, { m_UnlistedFront->Data(), nullptr, 0 });
  }

  void
  SplitPlateaus(const Flow & flow) override
  {
    PlateauSearch<TExecutor>(m_Executor, flow).FromDistanceOne();
  }

  void
  SplitPlateausAgain(const Flow & flow, FaceDistances & faces) override
  {
    SearchAgain(m_Executor, flow, faces);
  }

  void
  DelayExits(ConstPixels relief, const Flow & flow, const uint8_t * distances, int64_t first, int64_t end) override
  {
    const int64_t slice = flow.shape.Slice();
    m_Executor.context.Fill(flow.marks + first * slice, 0xff, (end - first) * slice);
    relief.Visit(PixelTypes{}, [&](const auto * heights) {
      JoinEarliestExits(m_Executor, heights, flow, distances, first * slice, end * slice, {});
      ForgetSteps(m_Executor, heights, flow, distances, first * slice, end * slice, {});
    });
  }

  void
  SplitFloodedPlateaus(ConstPixels relief, const Flow & flow) override
  {
    SearchTwice(m_Executor, relief, flow);
  }

  void
  ListMarkers(ConstPixels markers, const Flow & flow, std::vector<uint64_t> & values) override
  {
    markers.Visit(LabelTypes{}, [&](const auto * typed) { CollectMarkers(m_Executor, typed, flow, values); });
  }

  void
  LowestMarkers(const Terrain & terrain, int64_t first, int64_t end, uint64_t * lowest, int64_t count) override
  {
    m_Executor.context.Fill(lowest, 0xff, count * sizeof(uint64_t));
    const int64_t slice = terrain.shape.Slice();
    terrain.markers.Visit(LabelTypes{}, [&](const auto * markers) {
      LowerToMarkers(m_Executor, terrain, markers, first * slice, end * slice, lowest);
    });
  }

  void
  Raise(const Terrain & terrain, int64_t first, int64_t end, const Buffer<uint64_t> & levels, void * raised) override
  {
    const int64_t begin = first * terrain.shape.Slice();
    terrain.relief.Visit(PixelTypes{}, [&](const auto * relief) {
      RaiseToLevels(m_Executor,
                    relief + begin,
                    terrain.ids + begin,
                    (end - first) * terrain.shape.Slice(),
                    levels,
                    static_cast<Pointee<decltype(relief)> *>(raised));
    });
  }

  uint64_t
  Descend(const Flow & flow, const WatershedOptions & options, const Ends & ends, uint32_t * ids) override
  {
    return LabelBasins(m_Executor, { flow.codes, nullptr, ids, flow.shape, options, std::nullopt }, flow, &ends);
  }

  bool
  LinkLakes(ConstPixels relief, const Flow & flow, const uint32_t * ids, const Buffer<uint64_t> & table) override
  {
    return LinkWholeLakes(m_Executor, relief, flow, ids, table.Data(), table.Count());
  }

  void
  CountUp(const Buffer<uint64_t> & table) override
  {
    WriteNumbers(m_Executor, table.Data(), table.Count());
  }

  void
  LookUp(const uint32_t * ids, int64_t count, const uint64_t * table, Pixels labels) override
  {
    labels.Visit(LabelTypes{}, [&](auto * typed) { LookUpLabels(m_Executor, ids, count, table, typed); });
  }

  void
  DrawLines(const Terrain & terrain, const uint64_t * table, int64_t first, int64_t end, Pixels labels) override
  {
    terrain.relief.Visit(
      PixelTypes{}, [&](const auto * relief) { ClearLines(m_Executor, terrain, relief, table, first, end, labels); });
  }

  void
  FindForest(const Terrain & terrain, int64_t first, int64_t end, uint64_t bytes, const Forest & forest) override
  {
    BuildForest(m_Executor, terrain, first, end, bytes, forest);
  }

  void
  MeasureFloors(const Terrain & terrain, BasinMeasures * measures, int64_t count) override
  {
    ClearMeasures(m_Executor, measures, count);
    FindFloors(m_Executor, terrain, measures);
  }

  void
  MeasureSizes(const Terrain & terrain, BasinMeasures * measures) override
  {
    CountVoxels(m_Executor, terrain.ids, terrain.shape.Count(), measures);
  }

  uint64_t
  MergeShallow(const Forest &        forest,
               const BasinMeasures * measures,
               const ShallowRule &   rule,
               uint64_t *            labels) override
  {
    return LabelByLevel(m_Executor, forest, measures, rule, labels);
  }

  void
  FindWaterLevels(const Forest & forest, uint64_t * levels) override
  {
    SpreadWaterLevels(m_Executor, forest, levels);
  }

private:
  Buffer<uint32_t>
  NewExitBits(const Flow & flow) const
  {
    Buffer<uint32_t> flags(m_Executor.context, ExitBits::WordsFor(flow.shape.Count()));
    flags.Zero();
    return flags;
  }

  TExecutor                         m_Executor;
  std::optional<Buffer<FrontState>> m_UnlistedFront;
};
} // namespace cudaseg::watershed
