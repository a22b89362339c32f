// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/basin_graph.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <limits>
#include <numeric>

namespace cudaseg::watershed
{
namespace
{
/** Disjoint sets of basins for one thread, whose caller chooses each root. */
class Regions
{
public:
  explicit Regions(size_t count)
    : m_Parents(count)
  {
    std::iota(m_Parents.begin(), m_Parents.end(), 0U);
  }

  uint32_t
  Find(uint32_t basin)
  {
    while (m_Parents[basin] != basin)
    {
      m_Parents[basin] = m_Parents[m_Parents[basin]];
      basin = m_Parents[basin];
    }
    return basin;
  }

  /** The roots on either side of a pass, the smaller first. */
  std::pair<uint32_t, uint32_t>
  Sides(const Pass & pass)
  {
    const uint32_t a = Find(static_cast<uint32_t>(pass.basins >> 32));
    const uint32_t b = Find(static_cast<uint32_t>(pass.basins));
    return { std::min(a, b), std::max(a, b) };
  }

  void
  Attach(uint32_t root, uint32_t to)
  {
    m_Parents[root] = to;
  }

private:
  std::vector<uint32_t> m_Parents;
};

/** Merges regions whose roots are their deepest basins. */
class Merger
{
public:
  Merger(const std::vector<BasinMeasures> & measures, const std::vector<Pass> & forest)
    : m_Measures(measures)
    , m_Forest(forest)
    , m_Regions(measures.size())
    , m_Count(measures.size() - 1)
  {}

  /** Joins two regions wherever `isShallow(floor of the shallower, height of their pass)` is true. */
  template <typename TIsShallow>
  void
  MergeShallow(const TIsShallow & isShallow)
  {
    ForEachOverflow([&](uint32_t pass, double floor) {
      if (isShallow(floor, ValueOfKey(m_Forest[pass].height)))
      {
        Join(pass);
      }
    });
  }

  void
  MergeSmall(uint64_t minimumSize)
  {
    std::vector<uint64_t> sizes(m_Measures.size());
    for (uint32_t basin = 1; basin < sizes.size(); ++basin)
    {
      sizes[m_Regions.Find(basin)] += m_Measures[basin].voxels;
    }
    for (uint32_t pass = 0; pass < m_Forest.size(); ++pass)
    {
      if (const auto [a, b] = m_Regions.Sides(m_Forest[pass]); a != b && std::min(sizes[a], sizes[b]) < minimumSize)
      {
        sizes[a] = sizes[b] = sizes[a] + sizes[b];
        Join(pass);
      }
    }
  }

  void
  MergeDownTo(uint64_t regions)
  {
    if (m_Count <= regions)
    {
      return;
    }
    std::vector<std::pair<double, uint32_t>> depths;
    depths.reserve(m_Count);
    ForEachOverflow(
      [&](uint32_t pass, double floor) { depths.emplace_back(ValueOfKey(m_Forest[pass].height) - floor, pass); });
    const auto end = depths.begin() + static_cast<int64_t>(std::min<uint64_t>(depths.size(), m_Count - regions));
    std::nth_element(depths.begin(), end, depths.end());
    std::for_each(depths.begin(), end, [&](const auto & depth) { Join(depth.second); });
  }

  BasinLabels
  Number()
  {
    BasinLabels table{ std::vector<uint64_t>(m_Measures.size()), { m_Count, m_Count } };
    uint64_t    next = 0;
    for (uint32_t basin = 1; basin < m_Measures.size(); ++basin)
    {
      uint64_t & label = table.labels[m_Regions.Find(basin)];
      label = label == 0 ? ++next : label;
      table.labels[basin] = label;
    }
    return table;
  }

private:
  /** The roots on either side of a pass, the deeper first. */
  std::pair<uint32_t, uint32_t>
  ByDepth(Regions & regions, uint32_t pass) const
  {
    const auto [a, b] = regions.Sides(m_Forest[pass]);
    return m_Measures[b].floor < m_Measures[a].floor ? std::pair{ b, a } : std::pair{ a, b };
  }

  void
  Join(uint32_t pass)
  {
    const auto [deeper, shallower] = ByDepth(m_Regions, pass);
    m_Regions.Attach(shallower, deeper);
    --m_Count;
  }

  /** Raises the water in the present regions. Where two lakes meet, calls `visit(pass, the shallower's floor)`. */
  template <typename TVisit>
  void
  ForEachOverflow(const TVisit & visit)
  {
    Regions lakes = m_Regions;
    for (uint32_t pass = 0; pass < m_Forest.size(); ++pass)
    {
      if (const auto [deeper, shallower] = ByDepth(lakes, pass); deeper != shallower)
      {
        lakes.Attach(shallower, deeper);
        visit(pass, ValueOfKey(m_Measures[shallower].floor));
      }
    }
  }

  const std::vector<BasinMeasures> & m_Measures;
  const std::vector<Pass> &          m_Forest;
  Regions                            m_Regions;
  uint64_t                           m_Count;
};
} // namespace

BasinGraph::BasinGraph(uint64_t minima, const std::vector<uint64_t> & markerValues, ElementType heights, uint64_t bytes)
  : m_SinglePrecision(heights == ElementType::Of<float>())
{
  const uint64_t basins = minima + markerValues.size();
  if (basins >= std::numeric_limits<uint32_t>::max())
  {
    throw Error(ErrorKind::InvalidInput,
                std::to_string(basins) +
                  " basins are too many to merge, which takes fewer than 2^32; smooth the image");
  }
  m_Measures.assign(basins + 1, { ~uint64_t{}, 0 });
  const uint64_t spare = bytes - std::min(bytes, basins * BytesPerBasin);
  m_Capacity = 2 * basins + std::min(14 * basins, spare / sizeof(Pass)) + 16;
  m_Passes.reserve(m_Capacity);
  AdviseHugePages(m_Passes.data(), m_Capacity * sizeof(Pass));
}

void
BasinGraph::Add(const Pass * passes, int64_t count)
{
  for (const Pass * end = passes + count; passes != end;)
  {
    if (m_Passes.size() == m_Capacity)
    {
      KeepForest();
    }
    const size_t part = std::min<size_t>(end - passes, m_Capacity - m_Passes.size());
    m_Passes.insert(m_Passes.end(), passes, passes + part);
    passes += part;
  }
}

void
BasinGraph::KeepForest()
{
  static_assert(sizeof(Pass) == sizeof(hwy::uint128_t) && offsetof(Pass, height) == offsetof(hwy::uint128_t, hi));
  hwy::VQSort(reinterpret_cast<hwy::uint128_t *>(m_Passes.data()), m_Passes.size(), hwy::SortAscending());
  Regions regions(m_Measures.size());
  size_t  kept = 0;
  for (const Pass & pass : m_Passes)
  {
    if (const auto [a, b] = regions.Sides(pass); a != b)
    {
      regions.Attach(b, a);
      m_Passes[kept++] = pass;
    }
  }
  m_Passes.resize(kept);
}

void
BasinGraph::Finish()
{
  KeepForest();
  m_Passes.shrink_to_fit();
}

BasinLabels
BasinGraph::Merge(const Labelling & labelling) const
{
  Merger merger(m_Measures, m_Passes);
  if (labelling.level > 0)
  {
    // ITK adds the level to the image in the image's own type.
    const auto   rounded = [&](double value) { return m_SinglePrecision ? static_cast<float>(value) : value; };
    const double level = rounded(labelling.level);
    merger.MergeShallow([&](double floor, double pass) { return !(rounded(floor + level) < pass); });
  }
  if (labelling.minimumSize > 1)
  {
    merger.MergeSmall(labelling.minimumSize);
  }
  if (labelling.regions > 0)
  {
    merger.MergeDownTo(labelling.regions);
  }
  return merger.Number();
}

BasinLabels
BasinGraph::Flood(const std::vector<uint64_t> & markerValues) const
{
  // Markers have the largest ids, so a region's root is its marker if it has one.
  const size_t firstMarker = m_Measures.size() - markerValues.size();
  Regions      regions(m_Measures.size());
  for (const Pass & pass : m_Passes)
  {
    if (const auto [a, b] = regions.Sides(pass); a < firstMarker)
    {
      regions.Attach(a, b);
    }
  }
  BasinLabels table{ std::vector<uint64_t>(m_Measures.size()), {} };
  for (uint32_t basin = 1; basin < m_Measures.size(); ++basin)
  {
    const uint32_t root = regions.Find(basin);
    table.labels[basin] = root < firstMarker ? 0 : markerValues[root - firstMarker];
    if (basin >= firstMarker && m_Measures[basin].voxels > 0)
    {
      ++table.count.count;
      table.count.largest = table.count.given.emplace_back(table.labels[basin]);
    }
  }
  return table;
}

void
RequireGraphFits(uint64_t basins, uint64_t bytes)
{
  if (const uint64_t needed = basins * BasinGraph::BytesPerBasin; needed > bytes)
  {
    throw GraphTooLarge(std::to_string(basins), needed);
  }
}

void
CheckLabelling(const Labelling & labelling, bool hasMarkers)
{
  if (!(labelling.level >= 0))
  {
    throw Error(ErrorKind::InvalidInput, "the level must be 0 or more");
  }
  if (hasMarkers && labelling.Merges())
  {
    throw Error(ErrorKind::InvalidInput,
                "markers decide the regions, so leave out the level, the minimum size and the number of regions");
  }
}
} // namespace cudaseg::watershed
