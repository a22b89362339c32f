// SPDX-License-Identifier: Apache-2.0
#include "filters/morphology/grey_lines.h"

#include "filters/morphology/grey_rows.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg::morphology
{
bool
IsLineAcrossRows(const Bounds & bounds)
{
  const bool onY = bounds.low.z == 0 && bounds.size.ny == bounds.cells;
  const bool onZ = bounds.low.y == 0 && bounds.size.nz == bounds.cells;
  return bounds.IsFull() && bounds.cells > 5 && bounds.low.x == 0 && (onY || onZ);
}

void
RunLine(Cpu cpu, const GreyStage & stage, const Bounds & line)
{
  // The image is seen as sheets whose columns run along the line. A task is a strip of a sheet, or part of a long one.
  const Shape &    shape = stage.shape;
  const Shape      sheets = line.size.ny > 1 ? shape : Shape{ shape.Slice(), shape.nz, 1 };
  const int64_t    low = line.size.ny > 1 ? line.low.y : line.low.z;
  const int64_t    bytes = stage.type.bytes;
  const int64_t    pitch = RowKernels::StripBytes / bytes;
  const int64_t    height = std::min(sheets.ny, std::max<int64_t>(512, 4 * line.cells));
  const Shape      tasks{ DivideUp(sheets.nx, pitch), DivideUp(sheets.ny, height), sheets.nz };
  const RowKernels kernels = RowKernelsFor(stage.type);

  ParallelRanges(cpu.context, tasks.Count(), DivideUp(2048, height), [&](int64_t begin, int64_t end) {
    const Block scratch(HostPlace, (height + line.cells - 1) * RowKernels::StripBytes);
    const auto  row = [&](int64_t y) { return static_cast<char *>(scratch.Data()) + y * RowKernels::StripBytes; };
    for (int64_t task = begin; task < end; ++task)
    {
      const Voxel   place = VoxelAt(tasks, task);
      const Voxel   corner{ place.x * pitch, place.y * height, place.z };
      const int64_t width = std::min(pitch, sheets.nx - corner.x);
      const int64_t count = std::min(height, sheets.ny - corner.y);
      const int64_t rows = count + line.cells - 1;
      const int64_t top = corner.y + low;
      const int64_t first = std::clamp<int64_t>(-top, 0, rows); // The rows from `first` to `last` lie in the image.
      const int64_t last = std::clamp<int64_t>(sheets.ny - top, 0, rows);

      kernels.fill(stage, row(0), (width < pitch ? last : first) * pitch);
      kernels.fill(stage, row(last), (rows - last) * pitch);
      if (first < last)
      {
        const char * input =
          static_cast<const char *>(stage.input) + IndexOf(sheets, { corner.x, top + first, corner.z }) * bytes;
        kernels.encode(stage, { input, sheets.nx, row(first), pitch, width, last - first });
      }
      kernels.slide(row(0), count, line.cells);
      char * output = static_cast<char *>(stage.output) + IndexOf(sheets, corner) * bytes;
      kernels.decode(stage, { row(0), pitch, output, sheets.nx, width, count });
    }
  });
}
} // namespace cudaseg::morphology
