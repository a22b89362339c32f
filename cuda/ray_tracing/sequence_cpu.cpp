// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/sequence.h"

namespace cudaseg::ray_tracing
{
void
Paint(Cpu cpu, const Runs & runs, const uint32_t * numbers, Pixels labels)
{
  const Grid & grid = runs.picture.grid;
  labels.Visit(LabelTypes{}, [&](auto * typed) {
    const PaintPieces<Pointee<decltype(typed)>> rule{ runs, numbers, typed };
    ParallelRanges(cpu.context, grid.Rows(), DivideUp(1 << 16, grid.nx), [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
      {
        const int32_t start = grid.RowStart(static_cast<int32_t>(row));
        for (int32_t word = start / 32; word * 32 < start + grid.nx; ++word)
        {
          Runs::ForStretches(word, runs.changes[word], [&](int32_t begin, int32_t end) {
            std::fill_n(typed + row * grid.nx + (begin - start), Min(end, start + grid.nx) - begin, rule.At(begin));
          });
        }
      }
    });
  });
}

RayResult
Segment(Cpu                cpu,
        Workspace &        workspace,
        const RayFrame &   frame,
        const Shape &      shape,
        const RayOptions & options,
        Pixels             labels)
{
  return Sequence<Cpu>(cpu, workspace, frame, shape, options).Run(labels);
}
} // namespace cudaseg::ray_tracing
