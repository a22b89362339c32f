// SPDX-License-Identifier: Apache-2.0
#include "watershed/basins.h"

#include "primitives/label_range.h"
#include "cudaseg/runtime/buffer.h"
#include "runtime/async_task.h"
#include "watershed/markers/marker_labels.h"
#include "watershed/merging/merger.h"
#include "watershed/merging/spreading.h"
#include "watershed/operations.h"

#include <numeric>

namespace cudaseg
{
using namespace watershed;

namespace
{
/** The two searches of markers/exit_delays.h. */
void
SplitFloodedPlateaus(Context & context, Operations & operations, ConstPixels relief, const Flow & flow)
{
  Buffer<uint8_t> distances(context, flow.shape.Count());
  distances.Zero();
  operations.SplitPlateaus({ flow.codes, flow.shape, flow.fullyConnected, Marks::Distances, distances.Data() });
  const Buffer<uint8_t> delays(context, flow.shape.Count());
  const Flow            delayed{ flow.codes, flow.shape, flow.fullyConnected, Marks::Delays, delays.Data() };
  operations.DelayExits(relief, delayed, distances.Data(), 0, flow.shape.nz);
  operations.SplitPlateaus(delayed);
}

/** Finds the id of each voxel on a flooded relief, and returns the label of each id. */
BasinLabels
DescendToMarkers(Context & context, const Problem & problem, ConstPixels markers)
{
  const auto            operations = Operations::For(context);
  const Buffer<Code>    codes(context, problem.shape.Count() + CodePadding);
  const Flow            flow{ codes.Data(), problem.shape, problem.options.fullyConnected };
  uint32_t * const      ids = problem.labels.As<uint32_t>();
  std::vector<uint64_t> values;
  context.BeginPhase(0.7);
  operations->StartFlow(problem, markers, flow);
  operations->ListMarkers(markers, flow, values);
  MarkerLabels labelOf{ 0, values };
  const auto   descend = [&] {
    labelOf.minima = operations->Descend(flow, problem.options, { markers, values, /* halos */ false }, ids);
    return 1 + labelOf.minima + values.size();
  };

  // Equal passes are common among whole numbers, and many markers are likely to share a flat background. Either way
  // some plateau has to be split after all, so the shortcut would be a waste.
  constexpr size_t      FewValues = 64;
  std::vector<uint32_t> ends;
  context.BeginPhase(0.95);
  if (problem.relief.Type().isFloat && values.size() <= FewValues)
  {
    ends = operations->LinkLakes(problem.relief, flow, ids, descend());
  }
  if (ends.empty())
  {
    SplitFloodedPlateaus(context, *operations, problem.relief, flow);
    ends.resize(descend());
    std::iota(ends.begin(), ends.end(), 0U);
  }
  BasinLabels table{ std::vector<uint64_t>(ends.size()), labelOf.Count() };
  std::transform(ends.begin(), ends.end(), table.labels.begin(), labelOf);
  return table;
}

LabelCount
PaintTable(Context & context, const Terrain & terrain, const BasinLabels & table, bool lines, Pixels labels)
{
  RequireLabelsFit(table.count.largest, labels.Type(), "regions");
  context.BeginPhase(1);
  const auto             operations = Operations::For(context);
  const Buffer<uint64_t> lookup(context, table.labels);
  operations->LookUp(terrain.ids, terrain.shape.Count(), lookup.Data(), labels);
  if (lines)
  {
    operations->DrawLines(terrain, lookup.Data(), 0, terrain.shape.nz, labels);
  }
  return table.count;
}
} // namespace

struct Basins::State
{
  Shape                          shape; ///< As it was given, and not squeezed.
  WatershedOptions               options;
  Block                          ids;
  uint64_t                       minima = 0;
  std::optional<BasinGraph>      graph;
  std::optional<SpreadingForest> forest; ///< It is made for the first markers.

  /** Builds the graph when it is first asked for, in a phase that ends at `progress`. */
  const BasinGraph &
  Graph(Context & context, const Terrain & terrain, uint64_t graphBytes, double progress)
  {
    if (!graph)
    {
      RequireGraphFits(minima, graphBytes);
      context.BeginPhase(progress);
      BasinGraph built(minima, graphBytes);
      Operations::For(context)->BuildGraph(terrain, 0, terrain.shape.nz, built);
      graph = std::move(built);
    }
    return *graph;
  }

  LabelCount
  Flood(Context &              context,
        const WatershedInput & input,
        const Terrain &        terrain,
        const BasinGraph &     basins,
        bool                   lines,
        Pixels                 labels)
  {
    const auto         operations = Operations::For(context);
    const int64_t      voxels = shape.Count();
    const Buffer<char> flooded(context, voxels * input.relief.Type().bytes);
    {
      if (!forest)
      {
        forest.emplace(minima + 1, basins.passes);
      }
      std::vector<uint64_t> levels = operations->LowestMarkers(terrain, 0, terrain.shape.nz, minima + 1);
      forest->SpreadUp(levels);
      forest->SpreadDown(levels);
      operations->Raise(terrain, 0, terrain.shape.nz, levels, flooded.Data());
    }
    // Lines read the ids of neighbours after those have their labels, so they need ids of their own.
    const bool             isInPlace = labels.Type() == ElementType::Of<uint32_t>() && !lines;
    const Buffer<uint32_t> ownIds(context, isInPlace ? 0 : voxels);
    uint32_t * const       floodedIds = isInPlace ? labels.As<uint32_t>() : ownIds.Data();
    const ConstPixels      relief(flooded.Data(), input.relief.Type());
    const BasinLabels      table =
      DescendToMarkers(context, MakeProblem({ relief, input.mask }, floodedIds, shape, options), input.markers);
    return PaintTable(
      context, { relief, input.markers, floodedIds, terrain.shape, terrain.fullyConnected }, table, lines, labels);
  }
};

Basins::Basins(Context & context, const WatershedInput & input, const Shape & shape, const WatershedOptions & options)
  : m_State(std::make_unique<State>())
{
  State &           state = *m_State;
  const DrainOnExit drain(context);
  state.ids = Block(context.GetPlace(), shape.Count() * sizeof(uint32_t));
  state.shape = shape;
  state.options = options;
  const Problem problem = MakeProblem(input, static_cast<uint32_t *>(state.ids.Data()), shape, options);
  if (shape.Count() > 0)
  {
    const auto         operations = Operations::For(context);
    const Buffer<Code> codes(context, shape.Count() + CodePadding);
    const Flow         flow{ codes.Data(), problem.shape, options.fullyConnected };
    const ConstPixels  noMarkers = static_cast<const uint32_t *>(nullptr);
    context.BeginPhase(0.05);
    operations->StartFlow(problem, noMarkers, flow);
    context.BeginPhase(0.1);
    operations->SplitPlateaus(flow);
    context.BeginPhase(0.2);
    state.minima =
      operations->Descend(flow, options, { noMarkers, {}, /* halos */ false }, problem.labels.As<uint32_t>());
    context.Synchronize();
  }
}

Basins::~Basins() = default;

Place
Basins::GetPlace() const
{
  return m_State->ids.GetPlace();
}

LabelCount
Basins::Paint(Context &              context,
              const WatershedInput & input,
              const Labelling &      labelling,
              Pixels                 labels,
              uint64_t               graphBytes)
{
  State &    state = *m_State;
  const bool hasMarkers = input.markers.Data() != nullptr;
  CheckLabelling(labelling, hasMarkers);
  if (state.shape.Count() == 0)
  {
    return {};
  }
  const Terrain terrain{ input.relief,
                         input.markers,
                         static_cast<const uint32_t *>(state.ids.Data()),
                         Squeezed(state.shape),
                         state.options.fullyConnected };
  if (hasMarkers)
  {
    return state.Flood(
      context, input, terrain, state.Graph(context, terrain, graphBytes, 0.6), labelling.lines, labels);
  }
  state.forest.reset();
  BasinLabels table{ {}, { state.minima, state.minima } };
  if (labelling.Merges())
  {
    const BasinGraph & graph = state.Graph(context, terrain, graphBytes, 0.9);
    table = MergeBasins(graph.measures, graph.passes, labelling, input.relief.Type());
  }
  else
  {
    table.labels.resize(state.minima + 1);
    std::iota(table.labels.begin(), table.labels.end(), uint64_t{});
  }
  return PaintTable(context, terrain, table, labelling.lines, labels);
}
} // namespace cudaseg
