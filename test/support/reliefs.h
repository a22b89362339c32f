// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

#include <cstdint>
#include <random>
#include <vector>

/** Made-up images for tests and benchmarks. They use the generator's raw output, which the standard fixes. */
namespace cudaseg::test
{
/** Whole numbers from `first`, `levels` different ones. */
template <typename T>
std::vector<T>
Noise(const Shape & shape, uint32_t levels, uint32_t seed, int first = 0)
{
  std::mt19937   random(seed);
  std::vector<T> values(shape.Count());
  for (T & value : values)
  {
    value = static_cast<T>(static_cast<int64_t>(random() % levels) + first);
  }
  return values;
}

/** Noise in the middle, and `padding` in the 90% around it. */
template <typename T>
std::vector<T>
Padded(const Shape & shape, T padding, uint32_t seed)
{
  std::vector<T> values = Noise<T>(shape, 200, seed, 1);
  const auto     outside = [](int64_t at, int64_t size) { return at * 1000 < size * 268 || at * 1000 >= size * 732; };
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(shape, i);
    if (outside(at.x, shape.nx) || outside(at.y, shape.ny) || outside(at.z, shape.nz))
    {
      values[i] = padding;
    }
  }
  return values;
}

/** The values 1 .. count at random voxels, and 0 elsewhere. */
inline std::vector<uint32_t>
RandomMarkers(const Shape & shape, uint32_t count, uint32_t seed)
{
  std::mt19937_64       random(seed);
  std::vector<uint32_t> markers(shape.Count());
  for (uint32_t value = 1; value <= count; ++value)
  {
    markers[random() % markers.size()] = value;
  }
  return markers;
}

/** The pixels, from a corner inwards, of a square spiral one pixel wide whose turns are one pixel apart. */
inline std::vector<int64_t>
SpiralPath(int64_t side)
{
  std::vector<int64_t> path{ 0 };
  const int64_t        steps[4] = { 1, side, -1, -side };
  for (int64_t leg = 0, length = side - 1; length > 1; ++leg)
  {
    for (int64_t i = 0; i < length; ++i)
    {
      path.push_back(path.back() + steps[leg % 4]);
    }
    length -= leg > 0 && leg % 2 == 0 ? 2 : 0;
  }
  return path;
}

/** A spiral plateau between walls, with a minimum at each end. */
template <typename T>
std::vector<T>
SpiralPlateau(int64_t side)
{
  std::vector<T>             values(side * side, 9);
  const std::vector<int64_t> path = SpiralPath(side);
  for (const int64_t index : path)
  {
    values[index] = 5;
  }
  values[path.front()] = values[path.back()] = 0;
  return values;
}

/** A spiral valley that falls all the way to its inner end. */
inline std::vector<uint32_t>
SpiralValley(int64_t side)
{
  std::vector<uint32_t>      values(side * side, ~0U);
  const std::vector<int64_t> path = SpiralPath(side);
  for (size_t i = 0; i < path.size(); ++i)
  {
    values[path[i]] = static_cast<uint32_t>(path.size() - i);
  }
  return values;
}
} // namespace cudaseg::test
