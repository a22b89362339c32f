// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/portable_math.h"
#include "cudaseg/runtime/shape.h"

/** Tracking compares frames on a lattice of their pixels, which are called samples. It estimates motion from a
 * thumbnail of those, which is small enough for the host whatever the frame's size. */
namespace cudaseg::ray_tracing
{
using portable::Clamp;
using portable::Max;
using portable::Min;

/** What a place looks like: up to three channels of its values, and then the logarithm of its depth. Those that the
 * frame lacks are 0. */
struct Look
{
  static constexpr int Channels = 4;
  static constexpr int ValueChannels = 3;
  static constexpr int Depth = 3;

  float channels[Channels];

  CUDASEG_HD float &
  operator[](int channel)
  {
    return channels[channel];
  }
  CUDASEG_HD float
  operator[](int channel) const
  {
    return channels[channel];
  }
};

struct Sample
{
  uint32_t track; ///< Its number among a frame's tracks, from 1, or 0 for none. A frame's own regions come first.
  Look     look;
};

/** A cell of a thumbnail, which is the mean of a square of samples. */
struct Cell
{
  Look look;
  bool isValid;
};

struct Lattice
{
  static constexpr int64_t MostCells = 5000;

  int32_t width, height; ///< Of the frame, in pixels.
  int32_t step;          ///< The pixels from one sample to the next.
  int32_t nx, ny;
  int32_t cellSide; ///< In samples.
  int32_t cellsX, cellsY;

  /** The samples lie close enough for a region of half a seed's cell to have one or two. */
  static Lattice
  For(const Shape & shape, int seedSpacing)
  {
    const auto    parts = [](int64_t length, int32_t part) { return static_cast<int32_t>(DivideUp(length, part)); };
    const int32_t step = seedSpacing < 8 ? 2 : 4;
    const int32_t nx = parts(shape.nx, step);
    const int32_t ny = parts(shape.Rows(), step);
    int32_t       side = 1;
    while (int64_t{ parts(nx, side) } * parts(ny, side) > MostCells)
    {
      ++side;
    }
    return { parts(shape.nx, 1), parts(shape.Rows(), 1), step, nx, ny, side, parts(nx, side), parts(ny, side) };
  }

  CUDASEG_HD int32_t
  Samples() const
  {
    return nx * ny;
  }
  CUDASEG_HD int32_t
  Cells() const
  {
    return cellsX * cellsY;
  }
  /** The index in the frame of a sample's pixel. */
  CUDASEG_HD int64_t
  PixelOf(int32_t x, int32_t y) const
  {
    return int64_t{ Min(y * step + step / 2, height - 1) } * width + Min(x * step + step / 2, width - 1);
  }
};

struct Shift
{
  int32_t x, y;
};

/** How a picture has moved. For each of its tiles, a shift in samples leads to where that lay in the earlier frame. */
struct Motion
{
  static constexpr int32_t TilesASide = 8;

  Shift shifts[TilesASide * TilesASide];

  /** The tile along one axis that has a position. */
  CUDASEG_HD static int32_t
  TileOf(int32_t position, int32_t length)
  {
    return static_cast<int32_t>(int64_t{ position } * TilesASide / length);
  }
  /** The shift of a sample, or of the nearest one. */
  CUDASEG_HD Shift
  At(const Lattice & lattice, int32_t x, int32_t y) const
  {
    return shifts[TileOf(Clamp(y, 0, lattice.ny - 1), lattice.ny) * TilesASide +
                  TileOf(Clamp(x, 0, lattice.nx - 1), lattice.nx)];
  }
  /** The first position along one axis that is in a tile. */
  CUDASEG_HD static int32_t
  StartOf(int32_t tile, int32_t length)
  {
    return static_cast<int32_t>((int64_t{ tile } * length + TilesASide - 1) / TilesASide);
  }
};

/** How looks are compared between two frames. */
struct Comparison
{
  Look offset;    ///< What the whole picture has gained, as by a change of exposure.
  Look tolerance; ///< The most by which a region may differ from itself, beyond that.
  Look origin;    ///< A usual look, from which sums are counted.
};
} // namespace cudaseg::ray_tracing
