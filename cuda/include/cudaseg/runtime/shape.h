// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <cstdint>

namespace cudaseg
{
/** The size of a dense image, x fastest. A 2D image has nz = 1. */
struct Shape
{
  int64_t nx = 1;
  int64_t ny = 1;
  int64_t nz = 1;

  CUDASEG_HD int64_t
  Slice() const
  {
    return nx * ny;
  }
  CUDASEG_HD int64_t
  Rows() const
  {
    return ny * nz;
  }
  CUDASEG_HD int64_t
  Count() const
  {
    return nx * ny * nz;
  }
};

/** A position in an image. */
struct Voxel
{
  int64_t x = 0;
  int64_t y = 0;
  int64_t z = 0;
};

CUDASEG_HD inline int64_t
IndexOf(const Shape & shape, const Voxel & voxel)
{
  return (voxel.z * shape.ny + voxel.y) * shape.nx + voxel.x;
}

CUDASEG_HD inline Voxel
VoxelAt(const Shape & shape, int64_t index)
{
  if (((index | shape.Slice()) >> 32) == 0) // 32-bit division is several times faster, above all on a GPU.
  {
    const auto     i = static_cast<uint32_t>(index);
    const auto     nx = static_cast<uint32_t>(shape.nx);
    const auto     ny = static_cast<uint32_t>(shape.ny);
    const uint32_t row = i / nx;
    return { i % nx, row % ny, row / ny };
  }
  const int64_t row = index / shape.nx;
  return { index % shape.nx, row % shape.ny, row / shape.ny };
}

/** The same pixels with the axes of size 1 moved to the middle, so that rows are long and slabs can be cut along z.
 * Raster order and adjacency are unchanged. */
inline Shape
Squeezed(const Shape & shape)
{
  if (shape.nx == 1)
  {
    return shape.ny == 1 ? Shape{ shape.nz, 1, 1 } : Shape{ shape.ny, 1, shape.nz };
  }
  return shape.nz == 1 ? Shape{ shape.nx, 1, shape.ny } : shape;
}

CUDASEG_HD constexpr int64_t
DivideUp(int64_t a, int64_t b)
{
  return (a + b - 1) / b;
}

/** The nearest of 0 .. size - 1: how borders are replicated. */
CUDASEG_HD constexpr int64_t
ClampIndex(int64_t index, int64_t size)
{
  return index < 0 ? 0 : (index < size ? index : size - 1);
}
} // namespace cudaseg
