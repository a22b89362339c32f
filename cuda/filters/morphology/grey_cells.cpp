// SPDX-License-Identifier: Apache-2.0
#include "filters/morphology/grey_cells.h"

#include "filters/morphology/grey_rows.h"
#include "filters/packing/packing.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg::morphology
{
namespace
{
constexpr int64_t MostCells = 9;

/** The columns from `begin` to `end` are those where the element lies within the image along x. */
struct Middle
{
  Middle(const Shape & shape, const Bounds & bounds)
    : begin(std::max<int64_t>(-bounds.low.x, 0))
    , end(shape.nx - std::max<int64_t>(bounds.low.x + bounds.size.nx - 1, 0))
  {}

  int64_t begin;
  int64_t end;
};

/** Where some cells lie when the element is at the start of a row. Those whose rows are outside the image are left out.
 */
struct Sources
{
  Sources(const GreyStage & stage, const std::vector<Voxel> & cells, int64_t x, int64_t row)
  {
    const Shape & shape = stage.shape;
    const int64_t y = row % shape.ny;
    const int64_t z = row / shape.ny;
    for (const Voxel & cell : cells)
    {
      const Voxel from{ x + cell.x, y + cell.y, z + cell.z };
      if (from.y >= 0 && from.y < shape.ny && from.z >= 0 && from.z < shape.nz)
      {
        pixels[count] = static_cast<const char *>(stage.input) + IndexOf(shape, from) * stage.type.bytes;
        shifts[count++] = cell.x;
      }
    }
  }

  const char * pixels[MostCells]{};
  int64_t      shifts[MostCells]{};
  size_t       count = 0;
};

/** The row of the input that the next row of the output will be the first to read. */
const char *
NextNewRow(const GreyStage & stage, const std::vector<Voxel> & cells, int64_t row)
{
  const int64_t next = ClampIndex(row + 1 + cells.back().y + cells.back().z * stage.shape.ny, stage.shape.Rows());
  return static_cast<const char *>(stage.input) + next * stage.shape.nx * stage.type.bytes;
}

/** For any element: vectors in the middle of each row, and single pixels at its ends. */
template <typename TKey>
void
FilterByCells(const GreyStage &          stage,
              const std::vector<Voxel> & cells,
              const Middle               middle,
              int64_t                    firstRow,
              int64_t                    endRow)
{
  const int64_t     nx = stage.shape.nx;
  const RowKernels  kernels = RowKernelsFor(stage.type);
  const Order<TKey> order(stage.type, stage.operation);
  const TKey        boundary = order.Encode(static_cast<TKey>(stage.boundary));
  for (int64_t row = firstRow; row < endRow; ++row)
  {
    const Sources sources(stage, cells, middle.begin, row);
    const TKey    least = sources.count < cells.size() ? boundary : 0;
    TKey *        output = static_cast<TKey *>(stage.output) + row * nx;
    kernels.combinePixels(stage,
                          sources.pixels,
                          sources.count,
                          least,
                          reinterpret_cast<char *>(output + middle.begin),
                          middle.end - middle.begin,
                          NextNewRow(stage, cells, row));
    for (int64_t x = middle.begin > 0 ? 0 : middle.end; x < nx; x = x + 1 == middle.begin ? middle.end : x + 1)
    {
      TKey greatest = least;
      for (size_t i = 0; i < sources.count; ++i)
      {
        const bool   isInside = x + sources.shifts[i] >= 0 && x + sources.shifts[i] < nx;
        const auto * source = reinterpret_cast<const TKey *>(sources.pixels[i]);
        greatest = std::max(greatest, isInside ? order.Encode(source[x - middle.begin]) : boundary);
      }
      output[x] = order.Decode(greatest);
    }
  }
}

/** For a box: first across the rows, into a line of keys with the boundary's at its ends, and then along that line. */
template <typename TKey>
void
FilterByBox(const GreyStage & stage, const Bounds & box, int64_t firstRow, int64_t endRow)
{
  constexpr int64_t  margin = RowKernels::StepBytes / sizeof(TKey);
  const int64_t      nx = stage.shape.nx;
  const RowKernels   kernels = RowKernelsFor(stage.type);
  const TKey         boundary = Order<TKey>(stage.type, stage.operation).Encode(static_cast<TKey>(stage.boundary));
  const Block        scratch(HostPlace, (nx + 2 * margin) * sizeof(TKey));
  TKey *             line = static_cast<TKey *>(scratch.Data()) + margin;
  std::vector<Voxel> across(box.size.Rows());
  const char *       along[MostCells]{};
  std::fill_n(line - margin, nx + 2 * margin, boundary);
  for (int64_t i = 0; i < box.size.Rows(); ++i)
  {
    across[i] = { 0, box.low.y + i % box.size.ny, box.low.z + i / box.size.ny };
  }
  for (int64_t i = 0; i < box.size.nx; ++i)
  {
    along[i] = reinterpret_cast<const char *>(line + box.low.x + i);
  }
  for (int64_t row = firstRow; row < endRow; ++row)
  {
    const Sources sources(stage, across, 0, row);
    const TKey    least = sources.count < across.size() ? boundary : 0;
    char *        output = static_cast<char *>(stage.output) + row * nx * sizeof(TKey);
    kernels.combinePixelsToKeys(
      stage, sources.pixels, sources.count, least, reinterpret_cast<char *>(line), nx, output);
    kernels.combineKeysToPixels(stage, along, box.size.nx, 0, output, nx, NextNewRow(stage, across, row));
  }
}

bool
IsSmallBox(const Bounds & bounds)
{
  constexpr int64_t MostSide = 5;
  return bounds.IsFull() && std::min(bounds.size.nx, bounds.size.Rows()) > 1 && std::abs(bounds.low.x) <= MostSide &&
         std::max(bounds.size.nx, bounds.size.Rows()) <= MostSide;
}
} // namespace

bool
SuitsSingleCells(const Shape & shape, const Bounds & bounds)
{
  const Middle  middle(shape, bounds);
  const int64_t columns = middle.end - middle.begin;
  return columns >= RowKernels::StepBytes &&
         (IsSmallBox(bounds) || (bounds.cells <= MostCells && shape.nx - columns <= columns / 32));
}

void
RunSingleCells(Cpu cpu, const GreyStage & stage, const Chords & chords)
{
  std::vector<Voxel> cells;
  for (const auto & [first, length] : chords)
  {
    for (int64_t x = first.x; x < first.x + length; ++x)
    {
      cells.push_back({ x, first.y, first.z });
    }
  }
  const Bounds bounds(chords);
  ParallelRanges(cpu.context, stage.shape.Rows(), DivideUp(1 << 18, stage.shape.nx), [&](int64_t begin, int64_t end) {
    packing::VisitWidth(stage.type, [&](auto zero) {
      using Key = decltype(zero);
      IsSmallBox(bounds) ? FilterByBox<Key>(stage, bounds, begin, end)
                         : FilterByCells<Key>(stage, cells, { stage.shape, bounds }, begin, end);
    });
  });
}
} // namespace cudaseg::morphology
