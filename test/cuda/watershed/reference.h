// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

#include <cmath>
#include <cstdlib>
#include <deque>
#include <vector>

namespace cudaseg::test
{
/** The watershed's contract, written for clarity. It shares no rule with the engine. An empty mask masks nothing. */
inline std::vector<uint64_t>
ReferenceWatershed(const std::vector<double> &  relief,
                   const std::vector<uint8_t> & mask,
                   const Shape &                shape,
                   bool                         fullyConnected)
{
  const int64_t count = shape.Count();
  const auto    valid = [&](int64_t i) { return !std::isnan(relief[i]) && (mask.empty() || mask[i] != 0); };
  const auto    neighbours = [&](int64_t i) {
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
      if (adjacent && x >= 0 && y >= 0 && z >= 0 && x < shape.nx && y < shape.ny && z < shape.nz && valid(j))
      {
        found.push_back(j);
      }
    }
    return found;
  };

  // Steepest descent, then the distance from every other voxel to its plateau's exits.
  std::vector<int64_t> next(count, -1);
  std::vector<int64_t> distance(count, -1);
  std::deque<int64_t>  queue;
  for (int64_t i = 0; i < count; ++i)
  {
    int64_t lowest = i;
    for (const int64_t j : neighbours(i))
    {
      lowest = relief[j] < relief[lowest] ? j : lowest;
    }
    if (valid(i) && lowest != i)
    {
      next[i] = lowest;
      distance[i] = 0;
      queue.push_back(i);
    }
  }
  for (; !queue.empty(); queue.pop_front())
  {
    const int64_t i = queue.front();
    for (const int64_t j : neighbours(i))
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

  // What cannot descend is a minimum. Flood each one from its first voxel, and then everything that drains into it.
  std::vector<uint64_t> labels(count, 0);
  uint64_t              basins = 0;
  for (int64_t first = 0; first < count; ++first)
  {
    if (!valid(first) || next[first] >= 0 || labels[first] != 0)
    {
      continue;
    }
    labels[first] = ++basins;
    for (queue.push_back(first); !queue.empty(); queue.pop_front())
    {
      const int64_t i = queue.front();
      for (const int64_t j : neighbours(i))
      {
        if (labels[j] == 0 && (next[j] == i || (next[i] < 0 && relief[j] == relief[i])))
        {
          labels[j] = basins;
          queue.push_back(j);
        }
      }
    }
  }
  return labels;
}
} // namespace cudaseg::test
