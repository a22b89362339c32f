// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/slab_graph.h"

namespace cudaseg::watershed
{
namespace
{
/** Returns what `write` writes to an array in the context's memory. */
template <typename T, typename TWrite>
std::vector<T>
WrittenBy(Context & context, int64_t count, const TWrite & write)
{
  std::vector<T>  values(count);
  const Buffer<T> onDevice(context, context.OnDevice() ? count : 0);
  write(context.OnDevice() ? onDevice.Data() : values.data());
  context.CopyOut(values.data(), onDevice.Data(), onDevice.Bytes());
  return values;
}
} // namespace

SlabGraph
SlabGraph::Build(Context & context, const Terrain & terrain, std::vector<uint64_t> basins, uint64_t bytes)
{
  const auto    operations = Operations::For(context);
  const int64_t end = terrain.shape.nz - 1;
  const auto    nodes = static_cast<int64_t>(basins.size());
  SlabGraph     part{ std::move(basins), {}, {} };
  part.forest = WrittenBy<Pass>(
    context, nodes, [&](Pass * passes) { operations->FindForest(terrain, 1, end, bytes, { passes, nodes }); });
  part.forest.resize(SortPasses(part.forest.data(), part.forest.size()));
  if (terrain.markers.Data() == nullptr)
  {
    part.measures = WrittenBy<BasinMeasures>(context, nodes, [&](BasinMeasures * measures) {
      operations->MeasureFloors(terrain.Slices(1, end), measures, nodes);
      operations->MeasureSizes(terrain.Slices(1, end), measures);
    });
    return part;
  }
  part.measures.reserve(nodes);
  for (const uint64_t floor : WrittenBy<uint64_t>(
         context, nodes, [&](uint64_t * lowest) { operations->LowestMarkers(terrain, 1, end, lowest, nodes); }))
  {
    part.measures.push_back({ floor });
  }
  return part;
}

SlabGraphStore::SlabGraphStore(const Slabs & slabs, const std::string & scratchDirectory)
  : m_Count(slabs.Count())
  , m_MostBasins(slabs.WithHalos(0).Count() + 1)
  , m_Basins(scratchDirectory, m_Count, m_MostBasins)
  , m_Measures(scratchDirectory, m_Count, m_MostBasins)
  , m_Forests(scratchDirectory, m_Count, m_MostBasins)
{}

void
SlabGraphStore::Put(int64_t slab, const SlabGraph & part)
{
  m_Basins.Put(slab, part.basins);
  m_Measures.Put(slab, part.measures);
  m_Forests.Put(slab, part.forest);
}

SlabGraph
SlabGraphStore::Get(int64_t slab) const
{
  return { m_Basins.Get(slab), m_Measures.Get(slab), m_Forests.Get(slab) };
}

std::vector<uint64_t>
SlabGraphStore::Basins(int64_t slab) const
{
  return slab < m_Count ? m_Basins.Get(slab) : std::vector<uint64_t>();
}

uint64_t
SlabGraphStore::Passes() const
{
  uint64_t passes = 0;
  for (int64_t slab = 0; slab < m_Count; ++slab)
  {
    passes += m_Forests.Size(slab);
  }
  return passes;
}
} // namespace cudaseg::watershed
