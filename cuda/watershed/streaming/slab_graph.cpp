// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/slab_graph.h"

namespace cudaseg::watershed
{
SlabGraph
SlabGraph::Build(Operations & operations, const Terrain & terrain, std::vector<uint64_t> basins, uint64_t bytes)
{
  const int64_t end = terrain.shape.nz - 1;
  BasinGraph    graph(basins.size() - 1, bytes);
  operations.BuildGraph(terrain, 1, end, graph);
  if (terrain.markers.Data() != nullptr)
  {
    const std::vector<uint64_t> lowest = operations.LowestMarkers(terrain, 1, end, basins.size());
    for (size_t i = 0; i < lowest.size(); ++i)
    {
      graph.measures[i].floor = lowest[i];
    }
  }
  return { std::move(basins), std::move(graph.measures), std::move(graph.passes) };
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
