// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"
#include "primitives/portable_math.h"
#include "primitives/work_list.h"
#include "region_growing/graph/graph.h"

/** A tile has the edges from a box of pixels to their next neighbours. An edge that
 * is left between two segments still lies on their border, so a segment's bounding box says which tiles have its edges.
 * A round in which little changes visits only those. */
namespace cudaseg::region_growing
{
struct PixelTiling
{
  PixelTiling() = default;

  PixelTiling(const Shape & pixels, int64_t slice)
    : window(pixels)
    , firstSlice(slice)
    , box(pixels.ny > 1 ? Shape{ 16, 4, 4 } : Shape{ 32, 1, 8 })
    , grid{ DivideUp(pixels.nx, box.nx), DivideUp(pixels.ny, box.ny), DivideUp(pixels.nz, box.nz) }
  {}

  Shape   window;
  int64_t firstSlice = 0; ///< Where the window lies in the image.
  Shape   box;
  Shape   grid;

  /** Each pixel has a place for an edge along each axis. */
  CUDASEG_HD int64_t
  Axes() const
  {
    return window.ny > 1 ? 3 : 2;
  }

  /** Returns a pixel's first place, and gives its tile. The tile's number is -1 for all but its first pixel. */
  CUDASEG_HD int64_t
  PlaceOf(const Voxel & at, int64_t & tileNumber, Tile & tile) const
  {
    const auto    whole = [](int64_t position, int64_t side) { return position & -side; }; // The sides are powers of 2.
    const Voxel   corner{ whole(at.x, box.nx), whole(at.y, box.ny), whole(at.z, box.nz) };
    const Shape   size{ portable::Min(box.nx, window.nx - corner.x),
                        portable::Min(box.ny, window.ny - corner.y),
                        portable::Min(box.nz, window.nz - corner.z) };
    const int64_t before = corner.z * window.Slice() + (corner.y * window.nx + corner.x * size.ny) * size.nz;
    const int64_t within = IndexOf(size, { at.x - corner.x, at.y - corner.y, at.z - corner.z });
    tileNumber = within == 0 ? IndexOf(grid, { at.x / box.nx, at.y / box.ny, at.z / box.nz }) : -1;
    tile = { static_cast<uint32_t>(before * Axes()), static_cast<uint32_t>(size.Count() * Axes()) };
    return (before + within) * Axes();
  }
};

/** The tiles that a round visits. Only the CPU picks some out, because a GPU has the threads for all of them. */
struct TileSelection
{
  int64_t     all = 0;
  WorkList    listed{};         ///< Without items it stands for all the tiles.
  uint32_t *  rounds = nullptr; ///< For each tile, the last round in which it was listed.
  uint32_t    round = 0;
  int64_t     mostEdges = 0; ///< In all tiles together.
  PixelTiling tiling;
  /** The strips of a joined graph had boxes of their own, so an edge may be in the tile before its own along z. */
  bool isJoined = false;

  int64_t
  Count() const
  {
    return listed.items != nullptr ? *listed.count : all;
  }

  uint32_t
  operator[](int64_t i) const
  {
    return listed.items != nullptr ? listed.items[i] : static_cast<uint32_t>(i);
  }

  /** Lists the tiles that may have edges of a segment. */
  void
  Add(const Segment & segment) const
  {
    const auto tileOf = [&](const uint32_t * at, int64_t back) {
      return Voxel{ std::max<int64_t>(at[0] - back, 0) / tiling.box.nx,
                    std::max<int64_t>(at[1] - back, 0) / tiling.box.ny,
                    std::max<int64_t>(at[2] - tiling.firstSlice - back, 0) / tiling.box.nz };
    };
    Voxel low = tileOf(segment.low, 1);
    low.z -= isJoined && low.z > 0 ? 1 : 0;
    const Voxel high = tileOf(segment.high, 0);
    for (int64_t z = low.z; z <= high.z; ++z)
    {
      for (int64_t y = low.y; y <= high.y; ++y)
      {
        for (int64_t x = low.x; x <= high.x; ++x)
        {
          const auto tile = static_cast<uint32_t>(IndexOf(tiling.grid, { x, y, z }));
          if (Atomic<Cpu>::Load(rounds + tile) != round && Atomic<Cpu>::Exchange(rounds + tile, round) != round)
          {
            listed.items[Atomic<Cpu>::Add(listed.count, 1U)] = tile;
          }
        }
      }
    }
  }
};
} // namespace cudaseg::region_growing
