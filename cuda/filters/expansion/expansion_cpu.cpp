// SPDX-License-Identifier: Apache-2.0
#include "filters/expansion/sequence.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg::expansion
{
void
SweepColumns(Cpu cpu, ConstPixels labels, const Shape & shape, int32_t * nearestZ)
{
  // Neighbouring columns are swept together, which the compiler vectorises.
  constexpr int64_t ColumnsPerTask = 512;
  ParallelRanges(cpu.context, shape.Slice(), ColumnsPerTask, [&](int64_t begin, int64_t end) {
    packing::VisitWidth(labels.Type(), [&](auto zero) {
      const auto * pixels = static_cast<const decltype(zero) *>(labels.Data());
      AlongZ(pixels, nearestZ, shape.Slice(), static_cast<int32_t>(shape.nz), begin, end);
    });
  });
}

template <typename TRule>
void
ForEachLine(Cpu cpu, const char * /* name */, int64_t lines, int64_t size, const TRule & rule)
{
  ParallelRanges(cpu.context, lines, DivideUp(1 << 16, size), [&](int64_t begin, int64_t end) {
    std::vector<Candidate> stack(size);
    for (int64_t line = begin; line < end; ++line)
    {
      rule(line, stack.data(), 1);
    }
  });
}

void
Run(Cpu cpu, const Problem & problem)
{
  RunPhases(cpu, problem);
}
} // namespace cudaseg::expansion
