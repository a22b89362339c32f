// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <optional>
#include <set>
#include <vector>

/** The watershed's contract, written for clarity. It shares no rule with the engine. */
namespace cudaseg::test
{
/** The mask and the markers may be empty. */
struct Landscape
{
  std::vector<double>                  relief;
  Shape                                shape;
  bool                                 fullyConnected = false;
  std::vector<uint8_t>                 mask = {};
  std::vector<uint64_t>                markers = {};
  std::optional<std::array<double, 3>> spacing = {};

  bool
  IsValid(int64_t i) const
  {
    return !std::isnan(relief[i]) && (mask.empty() || mask[i] != 0);
  }

  bool
  IsMarker(int64_t i) const
  {
    return !markers.empty() && markers[i] != 0;
  }

  std::vector<int64_t>
  Neighbours(int64_t i) const
  {
    std::vector<int64_t> found;
    for (int n = 0; n < 27; ++n)
    {
      const int     dx = n % 3 - 1;
      const int     dy = n / 3 % 3 - 1;
      const int     dz = n / 9 - 1;
      const int64_t x = i % shape.nx + dx;
      const int64_t y = i / shape.nx % shape.ny + dy;
      const int64_t z = i / shape.Slice() + dz;
      const bool    adjacent = n != 13 && (fullyConnected || std::abs(dx) + std::abs(dy) + std::abs(dz) == 1);
      const int64_t j = (z * shape.ny + y) * shape.nx + x;
      if (adjacent && x >= 0 && y >= 0 && z >= 0 && x < shape.nx && y < shape.ny && z < shape.nz && IsValid(j))
      {
        found.push_back(j);
      }
    }
    return found;
  }

  /** Of two lower neighbours of voxel i, the one with the greater value is preferred. */
  double
  Steepness(int64_t i, int64_t j) const
  {
    if (!spacing)
    {
      return -relief[j];
    }
    const Voxel  a = VoxelAt(shape, i);
    const Voxel  b = VoxelAt(shape, j);
    const double x = a.x != b.x ? (*spacing)[0] : 0;
    const double y = a.y != b.y ? (*spacing)[1] : 0;
    const double z = a.z != b.z ? (*spacing)[2] : 0;
    return (relief[i] - relief[j]) * (1 / std::sqrt(x * x + y * y + z * z));
  }
};

/** The minima have the first numbers, and the marker values, in rising order, the next. */
inline std::vector<uint64_t>
ReferenceBasins(const Landscape & land)
{
  const int64_t               count = land.shape.Count();
  const std::vector<double> & relief = land.relief;

  // Steepest descent, then the distance from every other voxel to its plateau's exits.
  std::vector<int64_t> next(count, -1);
  std::vector<int64_t> distance(count, -1);
  std::deque<int64_t>  queue;
  for (int64_t i = 0; i < count; ++i)
  {
    int64_t best = i;
    for (const int64_t j : land.Neighbours(i))
    {
      best = relief[j] < relief[i] && (best == i || land.Steepness(i, j) > land.Steepness(i, best)) ? j : best;
    }
    if (land.IsValid(i) && (best != i || land.IsMarker(i)))
    {
      next[i] = land.IsMarker(i) ? i : best;
      distance[i] = 0;
      queue.push_back(i);
    }
  }
  for (; !queue.empty(); queue.pop_front())
  {
    const int64_t i = queue.front();
    for (const int64_t j : land.Neighbours(i))
    {
      if (relief[j] == relief[i] && distance[j] < 0)
      {
        distance[j] = distance[i] + 1;
        queue.push_back(j);
      }
      if (relief[j] == relief[i] && next[i] < 0 && distance[j] == distance[i] - 1)
      {
        next[i] = j;
      }
    }
  }

  // With markers, a voxel on a plateau prefers the neighbour whose exit drains to the least distance, up to 254.
  std::vector<int64_t> delay(count);
  for (int64_t steps = 0; !land.markers.empty() && std::count(distance.begin(), distance.end(), steps) > 0; ++steps)
  {
    for (int64_t i = 0; i < count; ++i)
    {
      if (distance[i] != steps)
      {
        continue;
      }
      for (const int64_t j : land.Neighbours(i))
      {
        next[i] =
          steps > 0 && relief[j] == relief[i] && distance[j] == steps - 1 && delay[j] < delay[next[i]] ? j : next[i];
      }
      delay[i] = steps > 0 ? delay[next[i]] : std::clamp<int64_t>(distance[next[i]], 0, 254);
    }
  }

  // What cannot descend is a minimum. Flood each one from its first voxel, and then everything that drains into it.
  std::vector<uint64_t> labels(count, 0);
  const auto            flood = [&](int64_t first, uint64_t label) {
    labels[first] = label;
    for (queue.push_back(first); !queue.empty(); queue.pop_front())
    {
      const int64_t i = queue.front();
      for (const int64_t j : land.Neighbours(i))
      {
        if (labels[j] == 0 && (next[j] == i || (next[i] < 0 && relief[j] == relief[i])))
        {
          labels[j] = label;
          queue.push_back(j);
        }
      }
    }
  };
  uint64_t basins = 0;
  for (int64_t i = 0; i < count; ++i)
  {
    if (land.IsValid(i) && next[i] < 0 && labels[i] == 0)
    {
      flood(i, ++basins);
    }
  }
  std::set<uint64_t> values(land.markers.begin(), land.markers.end());
  values.erase(0);
  for (int64_t i = 0; i < count; ++i)
  {
    if (next[i] == i)
    {
      flood(i, basins + 1 + std::distance(values.begin(), values.find(land.markers[i])));
    }
  }
  return labels;
}
} // namespace cudaseg::test
