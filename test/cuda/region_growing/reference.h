// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/region_growing/region_growing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

/** Region growing as GrowRegions describes it, with every measure taken afresh from the pixels in every round. */
namespace cudaseg::test
{
/** The last three may be empty. */
struct Picture
{
  std::vector<double>   values;
  Shape                 shape;
  int                   bands = 1;
  std::vector<uint8_t>  mask = {};
  std::vector<uint32_t> segments = {};
  std::vector<uint32_t> zones = {};
};

class ReferenceGrower
{
public:
  using Members = std::vector<int64_t>;

  ReferenceGrower(Picture picture, GrowingOptions options)
    : m_Picture(std::move(picture))
    , m_Options(std::move(options))
    , m_Shape(Squeezed(m_Picture.shape))
    , m_Owners(m_Shape.Count(), -1)
  {
    m_Options.bandWeights.resize(m_Picture.bands, 1);
    for (int64_t i = 0; i < m_Shape.Count(); ++i)
    {
      const double * first = &m_Picture.values[i * m_Picture.bands];
      const double * end = first + m_Picture.bands;
      if (std::all_of(first, end, [](double value) { return std::isfinite(value); }) &&
          std::any_of(first, end, [&](double value) { return value != m_Options.noData; }) &&
          (m_Picture.mask.empty() || m_Picture.mask[i] != 0))
      {
        m_Owners[i] = i;
      }
    }
  }

  /** The labels of each scale. */
  std::vector<std::vector<uint64_t>>
  Run()
  {
    if (!m_Picture.segments.empty())
    {
      JoinGivenSegments();
    }
    std::vector<std::vector<uint64_t>> scales;
    for (const double scale : m_Options.scales)
    {
      for (const uint64_t minimumSize : { uint64_t{}, m_Options.minimumSize })
      {
        while (Round(scale * scale, minimumSize))
        {
        }
      }
      std::map<int64_t, uint64_t> names{ { -1, 0 } };
      std::vector<uint64_t> &     labels = scales.emplace_back();
      for (const int64_t owner : m_Owners)
      {
        labels.push_back(names.emplace(owner, names.size()).first->second);
      }
    }
    return scales;
  }

  /** The neighbours of a pixel, with -1 for each face to the outside. */
  std::vector<int64_t>
  Around(int64_t i) const
  {
    const Voxel          at = VoxelAt(m_Shape, i);
    std::vector<int64_t> found{ at.x > 0 ? i - 1 : -1,
                                at.x + 1 < m_Shape.nx ? i + 1 : -1,
                                at.z > 0 ? i - m_Shape.Slice() : -1,
                                at.z + 1 < m_Shape.nz ? i + m_Shape.Slice() : -1 };
    if (m_Shape.ny > 1)
    {
      found.insert(found.end(), { at.y > 0 ? i - m_Shape.nx : -1, at.y + 1 < m_Shape.ny ? i + m_Shape.nx : -1 });
    }
    return found;
  }

  /** f, for two sorted lists of pixels. */
  double
  Cost(const Members & a, const Members & b) const
  {
    Members both;
    std::merge(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
    const double merged = Heterogeneity(both);
    const double cost = merged - Heterogeneity(a) - Heterogeneity(b);
    return std::abs(cost) < 1e-12 * merged ? 0 : cost;
  }

  double
  Perimeter(const Members & members) const
  {
    double faces = 0;
    for (const int64_t i : members)
    {
      for (const int64_t j : Around(i))
      {
        faces += std::binary_search(members.begin(), members.end(), j) ? 0 : 1;
      }
    }
    return faces;
  }

  template <typename TFirst, typename TSecond>
  static double
  Covariance(const Members & members, const TFirst & first, const TSecond & second)
  {
    const auto mean = [&](const auto & value) {
      return std::accumulate(
               members.begin(), members.end(), 0.0, [&](double sum, int64_t i) { return sum + value(i); }) /
             static_cast<double>(members.size());
    };
    const double a = mean(first);
    const double b = mean(second);
    return mean([&](int64_t i) { return (first(i) - a) * (second(i) - b); });
  }

private:
  /** By Jacobi's rotations. */
  static double
  LargestEigenvalue(std::array<std::array<double, 3>, 3> m)
  {
    for (int step = 0; step < 21; ++step)
    {
      const int    p = step % 3;
      const int    q = (p + 1) % 3;
      const int    r = (p + 2) % 3;
      const double angle = m[p][q] == 0 ? 0 : std::atan(2 * m[p][q] / (m[p][p] - m[q][q])) / 2;
      const double c = std::cos(angle);
      const double s = std::sin(angle);
      const auto   old = m;
      m[p][p] = c * c * old[p][p] + 2 * c * s * old[p][q] + s * s * old[q][q];
      m[q][q] = old[p][p] + old[q][q] - m[p][p];
      m[p][q] = m[q][p] = 0;
      m[p][r] = m[r][p] = c * old[p][r] + s * old[q][r];
      m[q][r] = m[r][q] = c * old[q][r] - s * old[p][r];
    }
    return std::max({ m[0][0], m[1][1], m[2][2] });
  }

  double
  Heterogeneity(const Members & members) const
  {
    const auto n = static_cast<double>(members.size());
    double     colour = 0;
    for (int band = 0; band < m_Picture.bands; ++band)
    {
      const auto value = [&](int64_t i) { return m_Picture.values[i * m_Picture.bands + band]; };
      colour += m_Options.bandWeights[band] * n * std::sqrt(Covariance(members, value, value));
    }
    const auto along = [&](int axis) {
      return [this, axis](int64_t i) {
        const Voxel at = VoxelAt(m_Shape, i);
        return static_cast<double>(axis == 0 ? at.x : axis == 1 ? at.y : at.z);
      };
    };
    std::array<double, 3> sides{};
    for (int axis = 0; axis < 3; ++axis)
    {
      const auto place = along(axis);
      const auto [low, high] =
        std::minmax_element(members.begin(), members.end(), [&](int64_t a, int64_t b) { return place(a) < place(b); });
      sides[axis] = place(*high) - place(*low) + 1;
    }
    const auto [x, y, z] = sides;
    const bool flat = m_Shape.ny == 1;
    double     compact = 0;
    double     smooth = 0;
    if (m_Options.shapeFeatures == ShapeFeatures::Perimeter)
    {
      compact = Perimeter(members) / std::pow(n, flat ? 0.5 : 2.0 / 3);
      smooth = Perimeter(members) / (flat ? 2 * (x + z) : 2 * (x * y + y * z + z * x));
    }
    else
    {
      std::array<std::array<double, 3>, 3> spread{};
      for (int k = 0; k < 9; ++k)
      {
        spread[k / 3][k % 3] = Covariance(members, along(k / 3), along(k % 3));
      }
      const double deviation = std::sqrt(LargestEigenvalue(spread) + 1.0 / 12);
      compact = flat ? 4 * deviation / std::sqrt(4 * n / M_PI) : std::sqrt(20.0) * deviation / std::cbrt(6 * n / M_PI);
      smooth = x * y * z / n;
    }
    return (1 - m_Options.shape) * colour +
           m_Options.shape * n * (m_Options.compactness * compact + (1 - m_Options.compactness) * smooth);
  }

  static uint64_t
  Hash(int64_t a, int64_t b)
  {
    uint64_t hash = static_cast<uint64_t>(std::min(a, b)) << 32 | static_cast<uint64_t>(std::max(a, b));
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
  }

  bool
  Touch(int64_t i, int64_t j) const
  {
    return j >= 0 && m_Owners[i] >= 0 && m_Owners[j] >= 0 &&
           (m_Picture.zones.empty() || m_Picture.zones[i] == m_Picture.zones[j]);
  }

  /** Of the segments that two pixels are in now. */
  void
  Join(int64_t i, int64_t j)
  {
    const int64_t kept = std::min(m_Owners[i], m_Owners[j]);
    const int64_t lost = std::max(m_Owners[i], m_Owners[j]);
    std::replace(m_Owners.begin(), m_Owners.end(), lost, kept);
  }

  void
  JoinGivenSegments()
  {
    for (int64_t i = 0; i < m_Shape.Count(); ++i)
    {
      for (const int64_t j : Around(i))
      {
        if (Touch(i, j) && m_Picture.segments[i] != 0 && m_Picture.segments[i] == m_Picture.segments[j])
        {
          Join(i, j);
        }
      }
    }
  }

  bool
  Round(double threshold, uint64_t minimumSize)
  {
    std::map<int64_t, Members>            segments;
    std::set<std::pair<int64_t, int64_t>> pairs;
    for (int64_t i = 0; i < m_Shape.Count(); ++i)
    {
      segments[m_Owners[i]].push_back(i);
      for (const int64_t j : Around(i))
      {
        if (Touch(i, j) && m_Owners[i] < m_Owners[j])
        {
          pairs.emplace(m_Owners[i], m_Owners[j]);
        }
      }
    }

    std::map<int64_t, std::set<std::tuple<float, uint64_t, int64_t>>> open;
    for (const auto & [a, b] : pairs)
    {
      const double cost = Cost(segments[a], segments[b]);
      if (cost < threshold || std::min(segments[a].size(), segments[b].size()) < minimumSize)
      {
        open[a].emplace(cost, Hash(a, b), b);
        open[b].emplace(cost, Hash(a, b), a);
      }
    }
    const auto best = [&](int64_t segment) { return std::get<2>(*open[segment].begin()); };

    std::map<int64_t, std::map<uint64_t, int64_t>> proposals;
    for (const auto & [a, unused] : open)
    {
      proposals[a][Hash(a, best(a))] = best(a);
      proposals[best(a)][Hash(a, best(a))] = a;
    }
    const auto partner = [&](int64_t a) {
      return m_Options.rule == MergeRule::BestFit ? proposals[a].begin()->second : best(a);
    };
    for (const auto & [a, unused] : open)
    {
      if (partner(partner(a)) == a)
      {
        Join(a, partner(a));
      }
      else if (segments[best(a)].size() >= 32 * segments[a].size())
      {
        Join(a, best(a));
      }
    }
    return !open.empty();
  }

  Picture              m_Picture;
  GrowingOptions       m_Options;
  Shape                m_Shape;
  std::vector<int64_t> m_Owners; ///< The first pixel of each pixel's segment, or -1.
};
} // namespace cudaseg::test
