// SPDX-License-Identifier: Apache-2.0
#include "filters/border/problem.h"
#include "filters/packing/packing.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg::padding
{
namespace
{
template <typename TBits>
void
PadRow(const TBits * input, TBits * row, const Geometry & geometry, int64_t sourceRow, TBits constant)
{
  if (sourceRow < 0)
  {
    std::fill_n(row, geometry.padded.nx, constant);
    return;
  }
  std::copy_n(input + sourceRow, geometry.shape.nx, row + geometry.margin.x);
  for (int64_t left = 0, right = geometry.padded.nx - 1; left < geometry.margin.x; ++left, --right)
  {
    row[left] = geometry.ValueAt(input, sourceRow, left, constant);
    row[right] = geometry.ValueAt(input, sourceRow, right, constant);
  }
}
} // namespace

void
Run(Cpu cpu, ConstPixels input, void * output, const Geometry & geometry, uint64_t constant)
{
  const Shape & padded = geometry.padded;
  ParallelRanges(cpu.context, padded.Rows(), DivideUp(1 << 19, padded.nx), [&](int64_t begin, int64_t end) {
    packing::VisitWidth(input.Type(), [&](auto zero) {
      using Bits = decltype(zero);
      for (int64_t row = begin; row < end; ++row)
      {
        PadRow(static_cast<const Bits *>(input.Data()),
               static_cast<Bits *>(output) + row * padded.nx,
               geometry,
               geometry.SourceRow(row % padded.ny, row / padded.ny),
               static_cast<Bits>(constant));
      }
    });
  });
}
} // namespace cudaseg::padding
