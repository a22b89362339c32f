// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/sequence.h"

namespace cudaseg::ray_tracing
{
void
Paint(Cpu cpu, const Runs & runs, const uint32_t * numbers, Pixels labels)
{
  const Grid & grid = runs.picture.grid;
  labels.Visit(LabelTypes{}, [&](auto * typed) {
    using T = Pointee<decltype(typed)>;
    const PaintPieces<T> rule{ runs, numbers, typed };
    ParallelRanges(cpu.context, grid.Rows(), DivideUp(1 << 16, grid.nx), [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
      {
        const int32_t start = grid.RowStart(static_cast<int32_t>(row));
        for (int32_t word = start / 32; word * 32 < start + grid.nx; ++word)
        {
          // Each stretch fills a whole word's length, and the next overwrites the excess. That needs no branch.
          T painted[64];
          for (uint32_t bits = runs.changes[word]; bits != 0; bits &= bits - 1)
          {
            std::fill_n(painted + LowestBit(bits), 32, rule.At(word * 32 + LowestBit(bits)));
          }
          const int32_t x = word * 32 - start;
          std::copy_n(painted, Min(grid.nx - x, 32), typed + row * grid.nx + x);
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
