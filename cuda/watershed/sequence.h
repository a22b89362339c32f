// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/label_range.h"
#include "cudaseg/watershed/descent.h"
#include "cudaseg/watershed/phases.h"

#include <algorithm>
#include <limits>

/** The watershed's sequence of phases, for either back end. */
namespace cudaseg::watershed
{
template <typename TExecutor>
void
SplitPlateaus(TExecutor executor, ConstPixels relief, const Flow & flow)
{
  Context &                context = executor.context;
  const int64_t            capacity = std::max<int64_t>(flow.shape.Count() / 64, 16);
  const Buffer<int64_t>    lists(context, 2 * capacity);
  FrontState               now{ 1, { 0, 0 } };
  const Buffer<FrontState> state(context, std::vector{ now });
  const Fronts             fronts{ state.Data(), lists.Data(), static_cast<uint64_t>(capacity) };

  JoinExits(executor, relief, flow, fronts);
  for (now = context.Read(fronts.state); now.Size() > 0; context.Tick())
  {
    if (fronts.IsNarrow(now.Size()))
    {
      AdvanceNarrow(executor, flow, fronts);
      now = context.Read(fronts.state);
      continue;
    }
    AdvanceWide(executor, flow, fronts, now);
    now = context.Read(fronts.state);
    now.sizes[now.level++ % 2] = 0;
    context.CopyIn(fronts.state, &now, sizeof(now));
  }
}

template <typename TExecutor, typename TIndex, typename TLabel>
void
FollowPaths(TExecutor executor, const Flow & flow, const RunLabels<TIndex> & minima, TLabel * labels)
{
  PaintComponents(executor, minima, flow.shape, labels);
  // On a GPU the other voxels of a short path are being labelled at the same moment, and scattered writes are slow.
  const int shortWalk = std::is_same_v<TExecutor, Gpu> ? 32 : 1;
  ForEach(executor, "watershed: follow paths", flow.shape.Count(), [=] CUDASEG_HD(int64_t i) {
    FollowPath<TExecutor>(flow, labels, i, shortWalk);
  });
}

template <typename TIndex, typename TExecutor>
uint64_t
LabelBasins(TExecutor executor, const Problem & problem, const Flow & flow)
{
  const Shape            grid = BitImage::GridFor(flow.shape);
  const Buffer<uint32_t> words(executor.context, grid.Count());
  const BitImage         bits{ words.Data(), grid };
  MarkMinima(executor, flow, bits);
  const Components<TIndex> minima = FindComponents<TIndex>(executor, bits, flow.fullyConnected);
  RequireLabelsFit(minima.count, problem.labels.Type(), "basins");

  executor.context.BeginPhase(1);
  const bool roomForPointers =
    static_cast<uint64_t>(flow.shape.Count()) <= LargestLabel(problem.labels.Type()) - minima.count;
  if (problem.options.descent == Descent::PointerJumping && roomForPointers)
  {
    JumpPointers(executor, problem, flow, { minima.labels, minima.count });
  }
  else
  {
    problem.labels.Visit(LabelTypes{}, [&](auto * labels) { FollowPaths(executor, flow, minima.labels, labels); });
  }
  return minima.count;
}

template <typename TExecutor>
uint64_t
RunPhases(TExecutor executor, const Problem & problem)
{
  Context &          context = executor.context;
  const int64_t      voxels = problem.shape.Count();
  const Buffer<Code> codes(context, voxels + CodePadding);
  context.Fill(codes.Data() + voxels, Masked, CodePadding);
  const Flow flow{ codes.Data(), problem.shape, problem.options.fullyConnected };

  context.BeginPhase(0.25);
  FindDirections(executor, problem, flow);
  context.BeginPhase(0.4);
  SplitPlateaus(executor, problem.relief, flow);
  context.BeginPhase(0.55);
  return problem.options.wideIndices || voxels > std::numeric_limits<uint32_t>::max()
           ? LabelBasins<uint64_t>(executor, problem, flow)
           : LabelBasins<uint32_t>(executor, problem, flow);
}
} // namespace cudaseg::watershed
