// SPDX-License-Identifier: Apache-2.0
#include "watershed/basins.h"

#include "primitives/label_range.h"
#include "cudaseg/runtime/buffer.h"
#include "runtime/async_task.h"
#include "watershed/markers/marker_labels.h"
#include "watershed/operations.h"

namespace cudaseg
{
using namespace watershed;

namespace
{
/** The label of each id, in the context's memory. */
struct BasinLabels
{
  Buffer<uint64_t> table;
  LabelCount       count;
};

/** Finds the id of each voxel on a flooded relief, and their labels as MarkerLabels gives them. */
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
  const auto descend = [&] {
    const uint64_t minima = operations->Descend(flow, problem.options, { markers, values, /* halos */ false }, ids);
    BasinLabels    found{ { context, static_cast<int64_t>(1 + minima + values.size()) },
                          MarkerLabels{ minima, values }.Count() };
    context.Fill(found.table.Data(), 0, (1 + minima) * sizeof(uint64_t));
    context.CopyIn(found.table.Data() + 1 + minima, values.data(), values.size() * sizeof(uint64_t));
    return found;
  };

  // Equal passes are common among whole numbers, and many markers are likely to share a flat background. Either way
  // some plateau has to be split after all, so the shortcut would be a waste.
  constexpr size_t FewValues = 64;
  context.BeginPhase(0.95);
  if (problem.relief.Type().isFloat && values.size() <= FewValues)
  {
    if (BasinLabels found = descend(); operations->LinkLakes(problem.relief, flow, ids, found.table))
    {
      return found;
    }
  }
  operations->SplitFloodedPlateaus(problem.relief, flow);
  return descend();
}

LabelCount
PaintTable(Context & context, const Terrain & terrain, const BasinLabels & found, bool lines, Pixels labels)
{
  RequireLabelsFit(found.count.largest, labels.Type(), "regions");
  context.BeginPhase(1);
  const auto operations = Operations::For(context);
  operations->LookUp(terrain.ids, terrain.shape.Count(), found.table.Data(), labels);
  if (lines)
  {
    operations->DrawLines(terrain, found.table.Data(), 0, terrain.shape.nz, labels);
  }
  return found.count;
}

/** An array of the context's as the host can use it: itself, or on a device a copy. */
template <typename T>
T *
OnHost(Context & context, T * data, int64_t count, std::vector<T> & copy)
{
  if (context.OnDevice() && copy.empty())
  {
    copy.resize(count);
    context.CopyOut(copy.data(), data, count * sizeof(T));
  }
  return context.OnDevice() ? copy.data() : data;
}
} // namespace

/** Each part of the graph is made when it is first needed. */
struct Basins::State
{
  Shape            shape; ///< As it was given, and not squeezed.
  WatershedOptions options;
  Block            ids;
  int64_t          nodes = 1; ///< The basins, and 0 for the masked voxels.
  Block            forest;
  Block            measures;

  std::optional<SortedGraph> sorted; ///< Its measures have the sizes too.
  std::vector<Pass>          hostForest;
  std::vector<BasinMeasures> hostMeasures;

  /** The stages take blocks of different sizes, and those that the pool keeps from the last one count against the
   * budget. */
  void
  MakeRoom(uint64_t graphBytes) const
  {
    TrimHostPool(SpareGraphBytes(nodes, graphBytes) / 2);
  }

  /** Any work is done in a phase that ends at `progress`. */
  Forest
  GetForest(Context & context, const Terrain & terrain, uint64_t graphBytes, double progress)
  {
    if (forest.Data() == nullptr)
    {
      RequireBasinsFitPasses(nodes - 1);
      RequireGraphFits(nodes - 1, graphBytes);
      context.BeginPhase(progress);
      MakeRoom(graphBytes);
      Block             built(context.GetPlace(), nodes * sizeof(Pass));
      const DrainOnExit drain(context);
      Operations::For(context)->FindForest(
        terrain, 0, terrain.shape.nz, graphBytes, { static_cast<Pass *>(built.Data()), nodes });
      forest = std::move(built);
    }
    MakeRoom(graphBytes);
    return { static_cast<Pass *>(forest.Data()), nodes };
  }

  /** The measures with at least their floors. */
  BasinMeasures *
  GetMeasures(Context & context, const Terrain & terrain)
  {
    if (measures.Data() == nullptr)
    {
      Block             found(context.GetPlace(), nodes * sizeof(BasinMeasures));
      const DrainOnExit drain(context);
      Operations::For(context)->MeasureFloors(terrain, static_cast<BasinMeasures *>(found.Data()), nodes);
      measures = std::move(found);
    }
    return static_cast<BasinMeasures *>(measures.Data());
  }

  const SortedGraph &
  GetSorted(Context & context, const Terrain & terrain, const Forest & unsorted)
  {
    if (!sorted)
    {
      BasinMeasures *   all = GetMeasures(context, terrain);
      Block             counted = std::move(measures); // If this is cancelled, no voxel may stay counted.
      const DrainOnExit drain(context);
      Operations::For(context)->MeasureSizes(terrain, all);
      hostForest.clear();
      hostMeasures.clear();
      Pass * passes = OnHost(context, unsorted.passes, nodes, hostForest);
      sorted = {
        OnHost(context, all, nodes, hostMeasures), static_cast<size_t>(nodes), passes, SortPasses(passes, nodes)
      };
      measures = std::move(counted);
    }
    return *sorted;
  }

  BasinLabels
  Merge(Context & context, const Terrain & terrain, const Labelling & labelling, uint64_t graphBytes)
  {
    const auto       operations = Operations::For(context);
    const Forest     graph = labelling.Merges() ? GetForest(context, terrain, graphBytes, 0.9) : Forest{};
    Buffer<uint64_t> table(context, nodes);
    uint64_t         count = nodes - 1;
    if (labelling.level > 0)
    {
      count = operations->MergeShallow(
        graph, GetMeasures(context, terrain), { labelling.level, terrain.relief.Type() }, table.Data());
    }
    else
    {
      operations->CountUp(table);
    }
    if (labelling.minimumSize > 1 || (labelling.regions > 0 && count > labelling.regions))
    {
      MakeRoom(graphBytes);
      std::vector<uint64_t> copy;
      count = MergeInOrder(GetSorted(context, terrain, graph), labelling, OnHost(context, table.Data(), nodes, copy));
      context.CopyIn(table.Data(), copy.data(), copy.size() * sizeof(uint64_t));
    }
    return { std::move(table), { count, count } };
  }

  LabelCount
  Flood(Context &              context,
        const WatershedInput & input,
        const Terrain &        terrain,
        uint64_t               graphBytes,
        bool                   lines,
        Pixels                 labels)
  {
    const auto         operations = Operations::For(context);
    const int64_t      voxels = shape.Count();
    const Forest       graph = GetForest(context, terrain, graphBytes, 0.6);
    const Buffer<char> flooded(context, voxels * input.relief.Type().bytes);
    {
      const Buffer<uint64_t> levels(context, nodes);
      operations->LowestMarkers(terrain, 0, terrain.shape.nz, levels.Data(), nodes);
      operations->FindWaterLevels(graph, levels.Data());
      operations->Raise(terrain, 0, terrain.shape.nz, levels, flooded.Data());
    }
    MakeRoom(graphBytes);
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
    state.nodes += static_cast<int64_t>(
      operations->Descend(flow, options, { noMarkers, {}, /* halos */ false }, problem.labels.As<uint32_t>()));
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
    return state.Flood(context, input, terrain, graphBytes, labelling.lines, labels);
  }
  return PaintTable(context, terrain, state.Merge(context, terrain, labelling, graphBytes), labelling.lines, labels);
}
} // namespace cudaseg
