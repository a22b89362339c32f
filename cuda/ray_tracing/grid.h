// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/portable_math.h"
#include "cudaseg/runtime/shape.h"

/** Keeps a loop of scattered loads from being vectorised, which would only slow it. */
#if !defined(__CUDACC__) && !defined(__clang__) && __GNUC__ >= 14
#  define CUDASEG_SCALAR _Pragma("GCC novector")
#else
#  define CUDASEG_SCALAR
#endif

/** The layout of the working images and of the seeds' cells, which every stage of ray tracing uses. */
namespace cudaseg::ray_tracing
{
using portable::Clamp;
using portable::Max;
using portable::Min;

inline constexpr int RaysPerSeed = 8;
inline constexpr int MostSpacing = 256;
inline constexpr int MostSteps = MostSpacing + 2;

/** How far the fit of a slope reaches, in pixels, and so how many holes surround the image. */
inline constexpr int Guard = 4;

/** Where pixels and seeds lie.
 *
 * Working images have holes all around them, so a neighbour is an offset and no rule tests a bound. A row is an odd
 * number of 32-pixel words, which makes a bit image of them simple, and keeps a column out of any one cache set. */
struct Grid
{
  int32_t nx, ny, nz;
  int32_t pitch;  ///< The offset from one row to the next.
  int32_t slice;  ///< The offset from one slice to the next, or 0 in 2D.
  int32_t origin; ///< The position of the first pixel.
  int32_t size;   ///< The number of positions, including the holes around the image.

  int32_t spacing;
  int32_t cellsX, cellsY, cellsZ;
  int32_t steps;    ///< The most steps that a ray takes.
  int32_t seedBits; ///< The bits that a seed's number needs.

  CUDASEG_HD bool
  Is3D() const
  {
    return slice != 0;
  }
  CUDASEG_HD int32_t
  Rows() const
  {
    return ny * nz;
  }
  CUDASEG_HD int32_t
  Words() const
  {
    return size / 32;
  }
  CUDASEG_HD int32_t
  Seeds() const
  {
    return cellsX * cellsY * cellsZ;
  }
  CUDASEG_HD int32_t
  CellArea() const
  {
    return spacing * spacing * (Is3D() ? spacing : 1);
  }
  CUDASEG_HD int
  Axes() const
  {
    return Is3D() ? 3 : 2;
  }
  CUDASEG_HD int32_t
  Stride(int axis) const
  {
    return axis == 0 ? 1 : (axis == 1 ? pitch : slice);
  }

  CUDASEG_HD int32_t
  At(int32_t x, int32_t y, int32_t z) const
  {
    return origin + z * slice + y * pitch + x;
  }
  CUDASEG_HD int32_t
  RowStart(int32_t row) const
  {
    return Is3D() ? At(0, row % ny, row / ny) : At(0, row, 0);
  }

  struct Point
  {
    int32_t x, y, z;
  };

  /** The inverse of At, for a position that is not before the origin. */
  CUDASEG_HD Point
  PointAt(int32_t at) const
  {
    const int32_t z = Is3D() ? (at - origin) / slice : 0;
    const int32_t within = at - origin - z * slice;
    return { within % pitch, within / pitch, z };
  }

  CUDASEG_HD Point
  CellOf(int32_t seed) const
  {
    return { seed % cellsX, seed / cellsX % cellsY, seed / cellsX / cellsY };
  }
  CUDASEG_HD int32_t
  SeedOf(const Point & pixel) const
  {
    return (pixel.z / spacing * cellsY + pixel.y / spacing) * cellsX + pixel.x / spacing;
  }
};
} // namespace cudaseg::ray_tracing
