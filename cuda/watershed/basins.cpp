// SPDX-License-Identifier: Apache-2.0
#include "watershed/basins.h"

#include "primitives/label_range.h"
#include "cudaseg/runtime/buffer.h"
#include "runtime/async_task.h"
#include "watershed/operations.h"

#include <numeric>

namespace cudaseg
{
using namespace watershed;

struct Basins::State
{
  Shape                     shape;
  bool                      fullyConnected = false;
  Block                     ids;
  uint64_t                  minima = 0;
  std::vector<uint64_t>     markerValues;
  std::optional<BasinGraph> graph;
};

Basins::Basins(Context & context, const WatershedInput & input, const Shape & shape, const WatershedOptions & options)
  : m_State(std::make_unique<State>())
{
  State &           state = *m_State;
  const DrainOnExit drain(context);
  state.ids = Block(context.GetPlace(), shape.Count() * sizeof(uint32_t));
  auto *        ids = static_cast<uint32_t *>(state.ids.Data());
  const Problem problem = MakeProblem(input, ids, shape, options);
  state.shape = problem.shape;
  state.fullyConnected = options.fullyConnected;
  if (shape.Count() == 0)
  {
    return;
  }

  const auto         operations = Operations::For(context);
  const Buffer<Code> codes(context, shape.Count() + CodePadding);
  const Flow         flow{ codes.Data(), state.shape, options.fullyConnected };
  context.BeginPhase(0.1);
  if (input.markers.Data() != nullptr)
  {
    operations->ListMarkers(input.markers, state.shape, state.markerValues);
  }
  operations->StartFlow(problem, input.markers, flow);
  context.BeginPhase(0.15);
  operations->SplitPlateaus(flow);
  context.BeginPhase(0.35);
  state.minima = operations->Descend(flow, options, { input.markers, state.markerValues, /* halos */ false }, ids);
  context.Synchronize();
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
  const auto    operations = Operations::For(context);
  const Terrain terrain{
    input.relief, input.markers, static_cast<const uint32_t *>(state.ids.Data()), state.shape, state.fullyConnected
  };

  BasinLabels table;
  if (hasMarkers || labelling.Merges())
  {
    if (!state.graph)
    {
      RequireGraphFits(state.minima + state.markerValues.size(), graphBytes);
      context.BeginPhase(0.9);
      BasinGraph graph(state.minima, state.markerValues, input.relief.Type(), graphBytes);
      operations->AddToGraph(terrain, 0, state.shape.nz, graph);
      operations->FinishGraph(graph);
      state.graph = std::move(graph);
    }
    table = hasMarkers ? state.graph->Flood(state.markerValues) : state.graph->Merge(labelling);
  }
  else
  {
    table = { std::vector<uint64_t>(state.minima + 1), { state.minima, state.minima } };
    std::iota(table.labels.begin(), table.labels.end(), uint64_t{});
  }
  RequireLabelsFit(table.count.largest, labels.Type(), "regions");

  context.BeginPhase(1);
  const Buffer<uint64_t> lookup(context, table.labels);
  operations->LookUp(terrain.ids, state.shape.Count(), lookup.Data(), labels);
  if (labelling.lines)
  {
    operations->DrawLines(terrain, lookup.Data(), 0, state.shape.nz, labels);
  }
  return table.count;
}
} // namespace cudaseg
