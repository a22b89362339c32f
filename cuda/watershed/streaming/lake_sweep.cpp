// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/lake_sweep.h"

#include "watershed/streaming/slab_spread.h"

#include <utility>

namespace cudaseg::watershed
{
LakeSweep::Graph
LakeSweep::JoinWithCarried(SlabGraph part, std::vector<uint64_t> regions)
{
  const Graph  carried = std::exchange(m_Carried, {});
  const size_t own = regions.size();
  regions.insert(regions.end(), carried.regions.begin(), carried.regions.end());
  Graph graph{ ReplaceByRanks(regions.data(), regions.size()), {}, {} };
  graph.measures.resize(graph.regions.size());
  for (size_t i = 0; i < regions.size(); ++i)
  {
    graph.measures[regions[i]].Add(i < own ? part.measures[i] : carried.measures[i - own]);
  }

  const auto nodeOf = [&](size_t position) { return static_cast<uint32_t>(regions[position]); };
  auto       older = carried.edges.begin();
  const auto addOlder = [&] {
    graph.edges.push_back({ older->pass, nodeOf(own + older->a), nodeOf(own + older->b), older->number });
    ++older;
  };
  graph.edges.reserve(part.forest.size() + carried.edges.size());
  for (const Pass & local : part.forest)
  {
    const Pass pass = PassOf(part.basins[FirstOf(local)], part.basins[SecondOf(local)], local.height);
    while (older != carried.edges.end() && older->pass < pass)
    {
      addOlder();
    }
    graph.edges.push_back({ pass, nodeOf(FirstOf(local)), nodeOf(SecondOf(local)), m_Passes++ });
  }
  while (older != carried.edges.end())
  {
    addOlder();
  }
  return graph;
}

void
LakeSweep::Add(SlabGraph part, std::vector<uint64_t> regions, const std::vector<uint64_t> & next)
{
  Graph                graph = JoinWithCarried(std::move(part), std::move(regions));
  const size_t         count = graph.regions.size();
  std::vector<uint8_t> isOpen(count);
  for (const uint32_t node : SharedPositions(graph.regions, next))
  {
    isOpen[node] = 1;
  }
  std::vector<uint8_t>       isCarried = isOpen;
  std::vector<BasinMeasures> lakes = graph.measures;
  Regions                    sets(count); // The root of an open lake is an open region.
  size_t                     kept = 0;
  m_Waiting = 0;
  for (const Edge edge : graph.edges)
  {
    uint32_t root = sets.Find(edge.a);
    uint32_t other = sets.Find(edge.b);
    if (root == other)
    {
      continue;
    }
    if (isOpen[other] > isOpen[root] || (isOpen[other] == isOpen[root] && lakes[other].voxels > lakes[root].voxels))
    {
      std::swap(root, other);
    }
    const bool isRootMinor = m_Rule.isMinor(lakes[root], edge.pass.height);
    const bool isOtherMinor = m_Rule.isMinor(lakes[other], edge.pass.height);
    if (isOpen[other] != 0) // A lower path between the two may yet turn up.
    {
      graph.edges[kept++] = { edge.pass, root, other, edge.number };
    }
    else if (isOpen[root] == 0 || !isRootMinor)
    {
      if (isRootMinor || isOtherMinor)
      {
        m_Rule.merge(edge.number);
      }
    }
    else if (isOtherMinor && m_Rule.absorbsEarly)
    {
      m_Rule.merge(edge.number);
      graph.measures[root].Add(lakes[other]);
    }
    else
    {
      graph.edges[kept++] = { edge.pass, root, other, edge.number };
      graph.measures[other] = lakes[other];
      isCarried[other] = 1;
      ++m_Waiting;
    }
    sets.Attach(other, root);
    lakes[root].Add(lakes[other]);
  }
  graph.edges.resize(kept);
  for (uint32_t node = 0; m_Rule.isolate && node < count; ++node)
  {
    if (isOpen[node] == 0 && sets.Find(node) == node && m_Rule.isMinor(lakes[node], NoHeight))
    {
      m_Rule.isolate(graph.regions[node]);
    }
  }
  Carry(graph, isCarried);
}

void
LakeSweep::Carry(const Graph & graph, const std::vector<uint8_t> & isCarried)
{
  std::vector<uint32_t> positions(graph.regions.size());
  for (size_t node = 0; node < graph.regions.size(); ++node)
  {
    if (isCarried[node] != 0)
    {
      positions[node] = static_cast<uint32_t>(m_Carried.regions.size());
      m_Carried.regions.push_back(graph.regions[node]);
      m_Carried.measures.push_back(graph.measures[node]);
    }
  }
  m_Carried.edges.assign(graph.edges.begin(), graph.edges.end());
  for (Edge & edge : m_Carried.edges)
  {
    edge.a = positions[edge.a];
    edge.b = positions[edge.b];
  }
}
} // namespace cudaseg::watershed
