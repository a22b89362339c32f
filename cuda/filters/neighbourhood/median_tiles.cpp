// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/median_tiles.h"

#include "filters/neighbourhood/median_histogram.h"
#include "filters/neighbourhood/median_square.h"
#include "filters/neighbourhood/tiles.h"

#include <memory>
#include <optional>

namespace cudaseg::neighbourhood
{
namespace
{
/** The network for a box, unless a histogram would be faster. Costs are rough cycles for a voxel. */
std::optional<MedianNetwork>
NetworkIfFaster(const Shape & extent, int32_t length, int64_t lanes)
{
  if (extent.nx > length / 2 || extent.Count() > 2500)
  {
    return std::nullopt;
  }
  MedianNetwork network(extent, length);
  const double  stepCost = network.slots * SlotBytes > 48 << 10 ? 3 : 2;
  const double  useful = static_cast<double>(lanes * (length - extent.nx + 1)) / length;
  const double  rankCost = length > SlotLength<uint32_t> ? 10 : 100;
  const double  histogramCost = 60 + rankCost + 4 * static_cast<double>(SlidingMedian::SmallestFace(extent));
  if (extent.Count() > 1 && stepCost * static_cast<double>(network.steps.size()) / useful > histogramCost)
  {
    return std::nullopt;
  }
  return network;
}

template <typename TKey>
BoxReader<TKey>
ReaderFor(const MedianProblem & problem, const MedianRoutines<TKey> & routines)
{
  return { problem.input.Data(), routines.toKeys, problem.window.whole, Border::Replicate, 0 };
}

template <typename TKey>
void
FilterByNetwork(Context &                    context,
                const MedianProblem &        problem,
                const MedianRoutines<TKey> & routines,
                const MedianNetwork &        network)
{
  constexpr int64_t    length = SlotLength<TKey>;
  const Window &       window = problem.window;
  const Shape &        extent = problem.extent;
  const Shape          tile = EvenTile(window.size, { std::max<int64_t>(256, 4 * length), 32, extent.nz > 1 ? 8 : 1 });
  const Shape          layout = WithMargin(tile, extent);
  std::vector<int64_t> rows(extent.Rows());
  for (int64_t row = 0; row < extent.Rows(); ++row)
  {
    rows[row] = IndexOf(layout, { 0, row % extent.ny, row / extent.ny });
  }

  const BoxReader<TKey>          reader = ReaderFor(problem, routines);
  std::vector<std::vector<TKey>> scratch(context.Threads());
  ForEachTile(context, window.size, tile, [&](const Voxel & corner, const Shape & size, int worker) {
    // Each of the three arrays is overrun by up to a slot, and one more allows for alignment.
    scratch[worker].resize((network.slots + 4) * length + layout.Count() + layout.nx * tile.ny);
    void * start = scratch[worker].data();
    size_t room = scratch[worker].size() * sizeof(TKey);
    auto * slots = static_cast<TKey *>(std::align(SlotBytes, 1, start, room));
    TKey * box = slots + (network.slots + 1) * length;
    TKey * medians = box + layout.Count() + length;
    reader.Read(FirstNeighbour(window, corner, extent), WithMargin(size, extent), layout, box);
    for (int64_t z = 0; z < size.nz; ++z)
    {
      // A slice is taken as one long row, margins and all, so that short rows waste no lanes.
      for (int64_t i = 0; i < (size.ny - 1) * layout.nx + size.nx; i += length - extent.nx + 1)
      {
        routines.runNetwork(network, rows, box + z * layout.Slice() + i, slots, medians + i);
      }
      for (int64_t y = 0; y < size.ny; ++y)
      {
        const int64_t first = IndexOf(window.size, { corner.x, corner.y + y, corner.z + z });
        routines.fromKeys(medians + y * layout.nx, size.nx, problem.output.Data(), first);
      }
    }
  });
}

/** The rows of a tile pass through a ring, which stays in the nearest cache. */
template <typename TKey>
void
FilterBySquares(Context & context, const MedianProblem & problem, const MedianRoutines<TKey> & routines)
{
  constexpr int64_t     slack = SquareSlackBytes / sizeof(TKey);
  constexpr int64_t     mostRows = 6;
  const Window &        window = problem.window;
  const int64_t         side = problem.extent.nx;
  const Shape           tile = EvenTile(window.size, { 4096, 128, 1 });
  const int64_t         pitch = RoundUp(tile.nx + side + slack, slack);
  const BoxReader<TKey> reader = ReaderFor(problem, routines);
  const SquareRoutine   findTwoRows = SquareRoutineFor(side, problem.input.Type());
  ForEachTile(context, window.size, tile, [&](const Voxel & corner, const Shape & size, int) {
    const Block scratch(HostPlace, (side + 3) * pitch * sizeof(TKey));
    auto *      ring = static_cast<TKey *>(scratch.Data());
    TKey *      medians = ring + (side + 1) * pitch;
    std::fill(ring, medians, TKey{});
    const void * rows[mostRows] = {};
    const Voxel  first = FirstNeighbour(window, corner, problem.extent);
    const Shape  line{ size.nx + side - 1, 1, 1 };
    for (int64_t y = 0, ready = 0, slot = 0; y < size.ny; y += 2)
    {
      for (; ready <= y + side; ++ready, slot = slot == side ? 0 : slot + 1)
      {
        reader.Read({ first.x, first.y + ready, first.z }, line, line, ring + slot * pitch);
        std::copy_n(rows + 1, side, rows);
        rows[side] = ring + slot * pitch;
      }
      const Voxel     at{ corner.x, corner.y + y, corner.z };
      const int64_t   index = IndexOf(window.size, at);
      const Lookahead lookahead(problem.input, problem.output, window, { first.x, first.y + ready, first.z }, at);
      if (!problem.output.Type().isSigned && size.nx >= slack && y + 1 < size.ny) // Such pixels are their own keys.
      {
        findTwoRows(rows,
                    size.nx,
                    (problem.output + index).Data(),
                    (problem.output + (index + window.size.nx)).Data(),
                    lookahead);
        continue;
      }
      findTwoRows(rows, size.nx, medians, medians + pitch, lookahead);
      for (int64_t k = 0; k < 2 && y + k < size.ny; ++k)
      {
        routines.fromKeys(medians + k * pitch, size.nx, problem.output.Data(), index + k * window.size.nx);
      }
    }
  });
}

template <typename TKey>
void
FilterByHistogram(Context & context, const MedianProblem & problem, const MedianRoutines<TKey> & routines)
{
  const Window &                 window = problem.window;
  const Shape                    tile = EvenTile(window.size, SlidingMedian::LargestTile(problem.extent));
  const BoxReader<TKey>          reader = ReaderFor(problem, routines);
  std::vector<std::vector<TKey>> scratch(context.Threads());
  std::vector<SlidingMedian>     sliders(context.Threads());
  ForEachTile(context, window.size, tile, [&](const Voxel & corner, const Shape & size, int worker) {
    const Shape layout = WithMargin(size, problem.extent);
    scratch[worker].resize(layout.Count() + size.Count());
    TKey * box = scratch[worker].data();
    TKey * medians = box + layout.Count();
    reader.Read(FirstNeighbour(window, corner, problem.extent), layout, layout, box);
    sliders[worker].Run(box, size, problem.extent, medians);
    for (int64_t row = 0; row < size.Rows(); ++row)
    {
      const int64_t first = Window{ window.size, corner, size }.RowStart(row);
      routines.fromKeys(medians + row * size.nx, size.nx, problem.output.Data(), first);
    }
  });
}
} // namespace

template <typename TKey>
void
FilterTiles(Context & context, const MedianProblem & problem, const MedianRoutines<TKey> & routines)
{
  if (IsSmallSquare(problem.extent) && problem.window.size.nx * 4 >= routines.lanes)
  {
    FilterBySquares(context, problem, routines);
  }
  else if (const auto network = NetworkIfFaster(problem.extent, SlotLength<TKey>, routines.lanes))
  {
    FilterByNetwork(context, problem, routines, *network);
  }
  else
  {
    FilterByHistogram(context, problem, routines);
  }
}

template void
FilterTiles(Context &, const MedianProblem &, const MedianRoutines<uint8_t> &);
template void
FilterTiles(Context &, const MedianProblem &, const MedianRoutines<uint16_t> &);
template void
FilterTiles(Context &, const MedianProblem &, const MedianRoutines<uint32_t> &);
template void
FilterTiles(Context &, const MedianProblem &, const MedianRoutines<uint64_t> &);
} // namespace cudaseg::neighbourhood
