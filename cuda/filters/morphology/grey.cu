// SPDX-License-Identifier: Apache-2.0
#include "filters/morphology/grey.h"

#include "filters/packing/packing.h"
#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/launch.cuh"

namespace cudaseg::morphology
{
namespace
{
template <typename TKey>
__device__ TKey
Greater(TKey a, TKey b)
{
  return a > b ? a : b;
}

template <typename TKey>
struct Images
{
  const TKey * input;
  TKey *       output;
  Shape        shape;
  Order<TKey>  order;
  TKey         boundary; ///< As a key.

  __device__ TKey
  KeyAt(const Voxel & at) const
  {
    const auto within = [](int64_t i, int64_t size) { return static_cast<uint64_t>(i) < static_cast<uint64_t>(size); };
    return within(at.x, shape.nx) && within(at.y, shape.ny) && within(at.z, shape.nz)
             ? order.Encode(input[IndexOf(shape, at)])
             : boundary;
  }
};

/** An element of few cells, as a kernel argument. */
struct Points
{
  static constexpr int Capacity = 41;

  int count;
  int offsets[Capacity][3];
};

/** For small and for sparse elements: every load is coalesced, and the caches serve the repeats. */
template <typename TKey>
__global__ void
PointsKernel(Images<TKey> images, Points points)
{
  for (int64_t i = GlobalThread(); i < images.shape.Count(); i += GlobalThreads())
  {
    const Voxel at = VoxelAt(images.shape, i);
    TKey        best = 0;
    for (int n = 0; n < points.count; ++n)
    {
      best = Greater(
        best, images.KeyAt({ at.x + points.offsets[n][0], at.y + points.offsets[n][1], at.z + points.offsets[n][2] }));
    }
    images.output[i] = images.order.Decode(best);
  }
}

constexpr int Warps = 8;
constexpr int Threads = Warps * WarpSize;

/** The rows for each thread and the longest side of a piece, chosen so that a block needs at most 48 KiB. */
template <typename TKey>
constexpr int RowsPerThread = sizeof(TKey) == 8 ? 1 : 2;
template <typename TKey>
constexpr int LongestSide = sizeof(TKey) == 8 ? 11 : (sizeof(TKey) == 4 ? 13 : 15);

/** A part of the element that fits in shared memory with its tile. */
struct Piece
{
  Voxel low;
  int   pitch;  ///< Of the tile and its margin.
  int   cells;  ///< Likewise.
  int   depth;  ///< Of the piece.
  int   levels; ///< Level k holds the maxima of runs of 2^k, so a chord is at most two look-ups.
  int   sections;
  int   program; ///< Where its sections start. Each is a count and the look-ups, then a count and the planes.
  bool  keep;    ///< Whether the output holds the result of earlier pieces.
};

/** A block takes a tile through its slices as the CPU does, with the tables and the ring in shared memory. */
template <typename TKey>
__global__ void
__launch_bounds__(Threads) TileKernel(Images<TKey> images, Tiling tiling, Piece piece, const int * programs)
{
  constexpr int rows = RowsPerThread<TKey>;
  const int     thread = static_cast<int>(threadIdx.x);
  const int     x = thread % WarpSize;
  const int     y = thread / WarpSize;
  const Voxel   corner = tiling.Corner();
  const int64_t slicesLeft = images.shape.nz - corner.z;
  const int     slices = static_cast<int>(slicesLeft < tiling.tile.nz ? slicesLeft : tiling.tile.nz);
  TKey *        tables = DynamicShared<TKey>();
  TKey *        ring = tables + piece.levels * piece.cells + thread; // No other thread uses these entries.

  for (int step = 0, newest = 0; step < slices + piece.depth - 1; ++step)
  {
    __syncthreads();
    for (int cell = thread; cell < piece.cells; cell += Threads)
    {
      tables[cell] = images.KeyAt({ corner.x + piece.low.x + cell % piece.pitch,
                                    corner.y + piece.low.y + cell / piece.pitch,
                                    corner.z + piece.low.z + step });
    }
    for (int level = 1; level < piece.levels; ++level)
    {
      __syncthreads();
      TKey * below = tables + (level - 1) * piece.cells;
      for (int cell = thread; cell + (1 << level) <= piece.cells; cell += Threads)
      {
        below[piece.cells + cell] = Greater(below[cell], below[cell + (1 << (level - 1))]);
      }
    }
    __syncthreads();

    const int * next = programs + piece.program;
    for (int section = 0; section < piece.sections; ++section)
    {
      TKey best[rows] = {};
      for (int count = *next++; count > 0; --count)
      {
        const TKey * keys = tables + *next++ + y * piece.pitch + x;
        for (int row = 0; row < rows; ++row)
        {
          best[row] = Greater(best[row], keys[row * Warps * piece.pitch]);
        }
      }
      for (int count = *next++; count > 0; --count)
      {
        const int plane = *next++;
        TKey *    results = ring + (newest - plane + (newest < plane ? piece.depth : 0)) * rows * Threads;
        for (int row = 0; row < rows; ++row)
        {
          results[row * Threads] = plane == 0 ? best[row] : Greater(best[row], results[row * Threads]);
        }
      }
    }

    newest = newest + 1 < piece.depth ? newest + 1 : 0; // This slot is complete, and the next to be used again.
    for (int row = 0; row < rows; ++row)
    {
      const Voxel at{ corner.x + x, corner.y + y + row * Warps, corner.z + step - (piece.depth - 1) };
      if (at.z >= corner.z && at.x < images.shape.nx && at.y < images.shape.ny)
      {
        TKey &     pixel = images.output[IndexOf(images.shape, at)];
        const TKey key = ring[(newest * rows + row) * Threads];
        pixel = images.order.Decode(piece.keep ? Greater(key, images.order.Encode(pixel)) : key);
      }
    }
  }
}

Piece
Compile(const Chords & chords, int tileHeight, std::vector<int> & programs)
{
  const Bounds               bounds(chords);
  const std::vector<Section> sections = SectionsOf(chords, bounds);
  Piece                      piece{};
  piece.low = bounds.low;
  piece.pitch = WarpSize + static_cast<int>(bounds.size.nx) - 1;
  piece.cells = piece.pitch * (tileHeight + static_cast<int>(bounds.size.ny) - 1);
  piece.depth = static_cast<int>(bounds.size.nz);
  piece.sections = static_cast<int>(sections.size());
  piece.program = static_cast<int>(programs.size());
  piece.keep = !programs.empty();
  const auto append = [&](const std::vector<int64_t> & list) {
    programs.push_back(static_cast<int>(list.size()));
    programs.insert(programs.end(), list.begin(), list.end());
  };
  for (const Section & section : sections)
  {
    std::vector<int64_t> lookUps;
    for (const auto & [first, length] : section.chords)
    {
      int level = 0;
      while (2 << level <= length)
      {
        ++level;
      }
      piece.levels = std::max(piece.levels, level + 1);
      lookUps.push_back(level * piece.cells + first.y * piece.pitch + first.x);
      if (length > 1 << level)
      {
        lookUps.push_back(lookUps.back() + length - (1 << level));
      }
    }
    append(lookUps);
    append(section.planes);
  }
  return piece;
}

template <typename TKey>
void
ByTiles(Gpu gpu, const Images<TKey> & images, const Chords & chords)
{
  constexpr int      height = Warps * RowsPerThread<TKey>;
  std::vector<int>   programs;
  std::vector<Piece> pieces;
  for (const Chords & part : PiecesOf(chords, LongestSide<TKey>))
  {
    pieces.push_back(Compile(part, height, programs));
  }
  const Buffer<int> table(gpu.context, programs);
  for (size_t i = 0; i < pieces.size(); ++i)
  {
    const Piece & piece = pieces[i];
    const Tiling  tiling(images.shape, { WarpSize, height, std::max(16, 4 * piece.depth) });
    const size_t  bytes = (piece.levels * piece.cells + piece.depth * height * WarpSize) * sizeof(TKey);
    Launch(gpu,
           "grey morphology: tiles",
           TileKernel<TKey>,
           { tiling.Grid(), dim3(Threads), bytes },
           images,
           tiling,
           piece,
           table.Data());
    gpu.context.Tick(static_cast<double>(i) / static_cast<double>(pieces.size()));
  }
}

Points
PointsOf(const Chords & chords)
{
  Points points{};
  for (const auto & [first, length] : chords)
  {
    for (int64_t x = first.x; x < first.x + length; ++x)
    {
      int * offset = points.offsets[points.count++];
      offset[0] = static_cast<int>(x);
      offset[1] = static_cast<int>(first.y);
      offset[2] = static_cast<int>(first.z);
    }
  }
  return points;
}
} // namespace

void
Run(Gpu gpu, const GreyStage & stage, const Chords & chords)
{
  packing::VisitWidth(stage.type, [&](auto zero) {
    using Key = decltype(zero);
    const Order<Key>  order(stage.type, stage.operation);
    const Images<Key> images{ static_cast<const Key *>(stage.input),
                              static_cast<Key *>(stage.output),
                              stage.shape,
                              order,
                              order.Encode(static_cast<Key>(stage.boundary)) };
    const Bounds      bounds(chords);
    const bool        isOnePiece = std::max({ bounds.size.nx, bounds.size.ny, bounds.size.nz }) <= LongestSide<Key>;
    if (bounds.cells <= (isOnePiece ? 9 : Points::Capacity))
    {
      Launch(gpu, "grey morphology: points", PointsKernel<Key>, GridFor(stage.shape.Count()), images, PointsOf(chords));
    }
    else
    {
      ByTiles(gpu, images, chords);
    }
  });
}
} // namespace cudaseg::morphology
