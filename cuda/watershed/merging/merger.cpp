// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/merger.h"

#include "runtime/message.h"
#include "watershed/merging/lake.h"

namespace cudaseg::watershed
{
namespace
{
/** Merges regions whose roots are their deepest basins. A region that is dropped has the root 0. */
class Merger
{
public:
  Merger(const SortedGraph & graph, const uint64_t * labels)
    : m_Measures(graph.measures)
    , m_Nodes(graph.nodes)
    , m_Forest(graph.forest)
    , m_Passes(graph.passes)
    , m_Regions(graph.nodes)
    , m_Count(graph.nodes - 1)
  {
    std::vector<uint32_t> firstBasins{ 0 };
    for (uint32_t basin = 1; basin < m_Nodes; ++basin)
    {
      if (labels[basin] == firstBasins.size())
      {
        firstBasins.push_back(basin);
      }
      else
      {
        Join(basin, m_Regions.Find(firstBasins[labels[basin]]));
      }
    }
  }

  void
  MergeSmall(uint64_t minimumSize, bool dropsRest)
  {
    std::vector<uint64_t> sizes(m_Nodes);
    for (uint32_t basin = 1; basin < sizes.size(); ++basin)
    {
      sizes[m_Regions.Find(basin)] += m_Measures[basin].voxels;
    }
    for (size_t pass = 0; pass < m_Passes; ++pass)
    {
      if (const auto [a, b] = m_Regions.Sides(m_Forest[pass]); a != b && std::min(sizes[a], sizes[b]) < minimumSize)
      {
        sizes[a] = sizes[b] = sizes[a] + sizes[b];
        Join(a, b);
      }
    }
    for (uint32_t basin = 1; dropsRest && basin < sizes.size(); ++basin)
    {
      if (m_Regions.Find(basin) == basin && sizes[basin] < minimumSize)
      {
        m_Regions.Attach(basin, 0);
        --m_Count;
      }
    }
  }

  void
  MergeDownTo(uint64_t regions, Rank rank)
  {
    if (m_Count <= regions)
    {
      return;
    }
    std::vector<Extinction> ranked = RankPasses(rank);
    const auto end = ranked.begin() + static_cast<int64_t>(std::min<uint64_t>(ranked.size(), m_Count - regions));
    std::nth_element(ranked.begin(), end, ranked.end());
    std::for_each(ranked.begin(), end, [&](const Extinction & lesser) {
      const auto [a, b] = m_Regions.Sides(m_Forest[lesser.second]);
      Join(a, b);
    });
  }

  uint64_t
  Number(uint64_t * labels)
  {
    std::fill_n(labels, m_Nodes, 0);
    uint64_t next = 0;
    for (uint32_t basin = 1; basin < m_Nodes; ++basin)
    {
      if (const uint32_t root = m_Regions.Find(basin); root != 0)
      {
        labels[root] = labels[root] == 0 ? ++next : labels[root];
        labels[basin] = labels[root];
      }
    }
    return m_Count;
  }

private:
  /** The depth or the volume of the lesser of two lakes, and the index of the pass where they meet. */
  using Extinction = std::pair<double, uint32_t>;

  std::vector<Extinction>
  RankPasses(Rank rank)
  {
    std::vector<Lake> lakes(m_Nodes);
    for (uint32_t basin = 1; basin < lakes.size(); ++basin)
    {
      lakes[m_Regions.Find(basin)].voxels += static_cast<double>(m_Measures[basin].voxels);
    }
    for (uint32_t basin = 1; basin < lakes.size(); ++basin)
    {
      lakes[basin] = Lake::Of({ m_Measures[basin].floor, static_cast<uint64_t>(lakes[basin].voxels) });
    }
    std::vector<Extinction> ranked;
    ranked.reserve(m_Count);
    ForEachOverflow([&](uint32_t pass, uint32_t deeper, uint32_t shallower) {
      ranked.emplace_back(lakes[deeper].Join(lakes[shallower], m_Forest[pass].height, rank), pass);
    });
    return ranked;
  }

  /** Two roots, the deeper first. Of equals, that is the smaller. */
  std::pair<uint32_t, uint32_t>
  ByDepth(uint32_t a, uint32_t b) const
  {
    return std::pair(m_Measures[b].floor, b) < std::pair(m_Measures[a].floor, a) ? std::pair{ b, a }
                                                                                 : std::pair{ a, b };
  }

  void
  Join(uint32_t root, uint32_t other)
  {
    const auto [deeper, shallower] = ByDepth(root, other);
    m_Regions.Attach(shallower, deeper);
    --m_Count;
  }

  /** Raises the water in the present regions. Where two lakes meet, calls `visit(pass, deeper, shallower)` with their
   * deepest basins. */
  template <typename TVisit>
  void
  ForEachOverflow(const TVisit & visit)
  {
    Regions lakes = m_Regions;
    for (uint32_t pass = 0; pass < m_Passes; ++pass)
    {
      if (const auto [a, b] = lakes.Sides(m_Forest[pass]); a != b)
      {
        const auto [deeper, shallower] = ByDepth(a, b);
        lakes.Attach(shallower, deeper);
        visit(pass, deeper, shallower);
      }
    }
  }

  const BasinMeasures * m_Measures;
  size_t                m_Nodes;
  const Pass *          m_Forest;
  size_t                m_Passes;
  Regions               m_Regions;
  uint64_t              m_Count;
};
} // namespace

uint64_t
MergeInOrder(const SortedGraph & graph, const Labelling & labelling, uint64_t * labels)
{
  Merger merger(graph, labels);
  if (labelling.minimumSize > 1)
  {
    merger.MergeSmall(labelling.minimumSize, labelling.dropsSmall);
  }
  if (labelling.regions > 0)
  {
    merger.MergeDownTo(labelling.regions, labelling.rank);
  }
  return merger.Number(labels);
}

void
CheckLabelling(const Labelling & labelling, bool hasMarkers)
{
  Require(labelling.level >= 0, "the level must be 0 or more");
  Require(!hasMarkers || !labelling.Merges(),
          "markers decide the regions, so leave out the level, the minimum size and the number of regions");
}
} // namespace cudaseg::watershed
