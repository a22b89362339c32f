// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/geometry.h"
#include "cudaseg/runtime/parallel.h"

/** The CPU filters a tile at a time, from a copy that includes its margin and so needs no test for borders. */
namespace cudaseg::neighbourhood
{
/** The tile, no larger than `most`, that cuts an image most evenly. */
inline Shape
EvenTile(const Shape & image, const Shape & most)
{
  const auto side = [](int64_t size, int64_t limit) { return DivideUp(size, DivideUp(size, limit)); };
  return { side(image.nx, most.nx), side(image.ny, most.ny), side(image.nz, most.nz) };
}

/** Calls `body(corner, size, worker)` for each tile of an image, as a phase that ends the work. */
template <typename TBody>
void
ForEachTile(Context & context, const Shape & image, const Shape & tile, const TBody & body)
{
  const Shape tiles{ DivideUp(image.nx, tile.nx), DivideUp(image.ny, tile.ny), DivideUp(image.nz, tile.nz) };
  context.BeginPhase(1);
  ParallelFor(context, tiles.Count(), [&](int64_t task, int worker) {
    const Voxel at = VoxelAt(tiles, task);
    const Voxel corner{ at.x * tile.nx, at.y * tile.ny, at.z * tile.nz };
    body(corner,
         Shape{ std::min(tile.nx, image.nx - corner.x),
                std::min(tile.ny, image.ny - corner.y),
                std::min(tile.nz, image.nz - corner.z) },
         worker);
  });
}

/** An image and its surroundings, seen as TValue. */
template <typename TValue>
struct BoxReader
{
  const void * pixels;
  void (*convert)(const void * pixels, int64_t first, int64_t count, TValue * values);
  Shape  whole;
  Border border;
  TValue constant;

  /** Copies a box, which overlaps the image along x, into the start of an array of the shape `layout`. */
  void
  Read(const Voxel & corner, const Shape & size, const Shape & layout, TValue * box) const
  {
    for (int64_t z = 0; z < size.nz; ++z)
    {
      const int64_t sourceZ = SourceIndex(corner.z + z, whole.nz, border);
      for (int64_t y = 0; y < size.ny; ++y)
      {
        const int64_t sourceY = SourceIndex(corner.y + y, whole.ny, border);
        TValue *      row = box + IndexOf(layout, { 0, y, z });
        if (sourceY < 0 || sourceZ < 0)
        {
          std::fill_n(row, size.nx, constant);
        }
        else
        {
          ReadRow(IndexOf(whole, { 0, sourceY, sourceZ }), corner.x, corner.x + size.nx, row);
        }
      }
    }
  }

private:
  void
  ReadRow(int64_t rowStart, int64_t begin, int64_t end, TValue * row) const
  {
    const int64_t first = std::max<int64_t>(begin, 0);
    const int64_t last = std::min(end, whole.nx);
    convert(pixels, rowStart + first, last - first, row + (first - begin));
    const auto outside = [&](int64_t x) {
      const int64_t source = SourceIndex(x, whole.nx, border);
      if (source < 0 || (source >= first && source < last))
      {
        row[x - begin] = source < 0 ? constant : row[source - begin];
      }
      else
      {
        convert(pixels, rowStart + source, 1, row + (x - begin));
      }
    };
    for (int64_t x = begin; x < first; ++x)
    {
      outside(x);
    }
    for (int64_t x = last; x < end; ++x)
    {
      outside(x);
    }
  }
};
} // namespace cudaseg::neighbourhood
