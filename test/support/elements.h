// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/morphology/morphology.h"

#include <random>

/** Structuring elements for tests and benchmarks. */
namespace cudaseg::test
{
inline StructuringElement
Box(const Shape & size)
{
  return { size, std::vector<uint8_t>(size.Count(), 1) };
}

inline StructuringElement
Ball(const Shape & size)
{
  StructuringElement ball = Box(size);
  const auto         square = [](int64_t at, int64_t side) {
    const double offset = (2.0 * at + 1 - side) / side;
    return offset * offset;
  };
  for (int64_t i = 0; i < size.Count(); ++i)
  {
    const Voxel at = VoxelAt(size, i);
    ball.cells[i] = square(at.x, size.nx) + square(at.y, size.ny) + square(at.z, size.nz) <= 1;
  }
  return ball;
}

/** Random cells, with the first and without the centre. */
inline StructuringElement
Speckle(const Shape & size, uint32_t percent)
{
  StructuringElement speckle = Box(size);
  std::mt19937       random(percent);
  for (uint8_t & cell : speckle.cells)
  {
    cell = random() % 100 < percent;
  }
  speckle.cells[size.Count() / 2] = 0;
  speckle.cells[0] = 1;
  return speckle;
}

/** A box of `part` in the low corner of `size`. */
inline StructuringElement
CornerBox(const Shape & size, const Shape & part)
{
  StructuringElement box = Box(size);
  for (int64_t i = 0; i < size.Count(); ++i)
  {
    const Voxel at = VoxelAt(size, i);
    box.cells[i] = at.x < part.nx && at.y < part.ny && at.z < part.nz;
  }
  return box;
}
} // namespace cudaseg::test
