// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/watershed/watershed.h"
#include "reference.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

/** The contract of cudaseg::Labelling on whole images, with no forest and no union-find. */
namespace cudaseg::test
{
class ReferenceRegions
{
public:
  explicit ReferenceRegions(const Landscape & landscape)
    : m_Land(landscape)
  {
    Flood();
    m_Labels = ReferenceBasins(m_Land);
    std::set<std::tuple<double, uint64_t, uint64_t>> passes;
    for (int64_t i = 0; i < m_Land.shape.Count(); ++i)
    {
      for (const int64_t j : m_Land.Neighbours(i))
      {
        if (m_Labels[i] != 0 && m_Labels[i] < m_Labels[j])
        {
          passes.emplace(std::max(m_Land.relief[i], m_Land.relief[j]), m_Labels[i], m_Labels[j]);
        }
      }
    }
    m_Passes.assign(passes.begin(), passes.end());
    m_RegionOf.resize(*std::max_element(m_Labels.begin(), m_Labels.end()) + 1);
    for (size_t basin = 0; basin < m_RegionOf.size(); ++basin)
    {
      m_RegionOf[basin] = basin;
    }
  }

  std::vector<uint64_t>
  Label(const Labelling & labelling)
  {
    std::map<uint64_t, uint64_t> names{ { 0, 0 } };
    if (!m_Land.markers.empty())
    {
      for (size_t i = 0; i < m_Labels.size(); ++i)
      {
        if (m_Land.markers[i] != 0 && m_Labels[i] != 0)
        {
          names[m_Labels[i]] = m_Land.markers[i];
        }
      }
    }
    else
    {
      Merge(labelling);
      for (const uint64_t region : m_RegionOf)
      {
        names.emplace(region, names.size());
      }
    }
    std::vector<uint64_t> labels;
    labels.reserve(m_Labels.size());
    for (const uint64_t basin : m_Labels)
    {
      labels.push_back(names[m_RegionOf[basin]]);
    }
    return labelling.lines ? WithLines(labels) : labels;
  }

private:
  using Pass = std::tuple<double, uint64_t, uint64_t>;

  static void
  Join(std::vector<uint64_t> & regions, const Pass & pass)
  {
    const uint64_t kept = regions[std::get<1>(pass)];
    const uint64_t lost = regions[std::get<2>(pass)];
    std::replace(regions.begin(), regions.end(), lost, kept);
  }

  /** As the water rises: each pass at which two lakes meet, after the depth or the volume of the lesser. */
  std::vector<std::pair<double, Pass>>
  Overflows(Rank rank) const
  {
    std::vector<uint64_t> lakes = m_RegionOf;
    std::vector<double>   floors(lakes.size(), INFINITY);
    for (size_t i = 0; i < m_Labels.size(); ++i)
    {
      floors[lakes[m_Labels[i]]] = std::min(floors[lakes[m_Labels[i]]], m_Land.relief[i]);
    }
    const std::vector<double> regionFloors = floors;
    const auto                volume = [&](uint64_t lake, double height) {
      double sum = 0;
      for (const uint64_t basin : m_Labels)
      {
        sum += lakes[basin] == lake ? height - regionFloors[m_RegionOf[basin]] : 0;
      }
      return sum;
    };
    std::vector<std::pair<double, Pass>> overflows;
    for (const auto & [height, a, b] : m_Passes)
    {
      if (lakes[a] != lakes[b])
      {
        overflows.emplace_back(rank == Rank::Volume ? std::min(volume(lakes[a], height), volume(lakes[b], height))
                                                    : height - std::max(floors[lakes[a]], floors[lakes[b]]),
                               Pass{ height, a, b });
        floors[lakes[a]] = std::min(floors[lakes[a]], floors[lakes[b]]);
        Join(lakes, overflows.back().second);
      }
    }
    return overflows;
  }

  void
  Merge(const Labelling & labelling)
  {
    for (const auto & [depth, pass] : Overflows(Rank::Depth))
    {
      if (depth <= labelling.level)
      {
        Join(m_RegionOf, pass);
      }
    }
    const auto isSmall = [&](uint64_t basin) {
      const auto inside = [&](uint64_t other) { return m_RegionOf[other] == m_RegionOf[basin]; };
      return static_cast<uint64_t>(std::count_if(m_Labels.begin(), m_Labels.end(), inside)) < labelling.minimumSize;
    };
    for (const auto & [height, a, b] : m_Passes)
    {
      if (labelling.minimumSize > 1 && m_RegionOf[a] != m_RegionOf[b] && (isSmall(a) || isSmall(b)))
      {
        Join(m_RegionOf, { height, a, b });
      }
    }
    for (uint64_t basin = 1; labelling.dropsSmall && basin < m_RegionOf.size(); ++basin)
    {
      if (m_RegionOf[basin] != 0 && isSmall(basin))
      {
        Join(m_RegionOf, { 0, 0, basin });
      }
    }
    auto overflows = Overflows(labelling.rank);
    std::sort(overflows.begin(), overflows.end());
    for (const auto & [depth, pass] : overflows)
    {
      if (labelling.regions > 0 && std::set(m_RegionOf.begin(), m_RegionOf.end()).size() - 1 > labelling.regions)
      {
        Join(m_RegionOf, pass);
      }
    }
  }

  /** Raises each voxel to its lowest path to a marker, by lowering the water voxel by voxel until nothing changes. */
  void
  Flood()
  {
    std::vector<double> water(m_Land.relief.size(), INFINITY);
    for (bool changed = !m_Land.markers.empty(); changed;)
    {
      changed = false;
      for (int64_t i = 0; i < m_Land.shape.Count(); ++i)
      {
        double lowest = m_Land.IsMarker(i) ? m_Land.relief[i] : water[i];
        for (const int64_t j : m_Land.Neighbours(i))
        {
          lowest = std::min(lowest, std::max(water[j], m_Land.relief[i]));
        }
        changed |= m_Land.IsValid(i) && std::exchange(water[i], lowest) > lowest;
      }
    }
    for (size_t i = 0; i < water.size(); ++i)
    {
      m_Land.relief[i] = std::isinf(water[i]) ? m_Land.relief[i] : water[i];
    }
  }

  std::vector<uint64_t>
  WithLines(const std::vector<uint64_t> & labels) const
  {
    std::vector<uint64_t> lined = labels;
    for (int64_t i = 0; i < m_Land.shape.Count(); ++i)
    {
      for (const int64_t j : m_Land.Neighbours(i))
      {
        const bool higher = std::pair(m_Land.relief[i], i) > std::pair(m_Land.relief[j], j);
        if (labels[j] != 0 && labels[j] != labels[i] && !m_Land.IsMarker(i) && (higher || m_Land.IsMarker(j)))
        {
          lined[i] = 0;
        }
      }
    }
    return lined;
  }

  Landscape             m_Land;
  std::vector<uint64_t> m_Labels;
  std::vector<Pass>     m_Passes;
  std::vector<uint64_t> m_RegionOf;
};
} // namespace cudaseg::test
