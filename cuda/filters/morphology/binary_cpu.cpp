// SPDX-License-Identifier: Apache-2.0
#include "filters/morphology/binary_sequence.h"

namespace cudaseg::morphology
{
void
Gather(Cpu cpu, const Gathering & gathering)
{
  // A range stays in the first-level cache, and the compiler vectorises the loop over it.
  ParallelRanges(cpu.context, gathering.count, 4096, [&](int64_t begin, int64_t end) {
    uint32_t * target = gathering.target;
    if (!gathering.keep)
    {
      std::fill(target + begin, target + end, 0);
    }
    for (int64_t tap = 0; tap < gathering.tapCount; ++tap)
    {
      const uint32_t * source = gathering.source + (gathering.taps[tap] >> 5);
      const auto       shift = static_cast<uint32_t>(gathering.taps[tap] & 31);
      for (int64_t i = begin; i < end; ++i)
      {
        target[i] |= BitsFrom(source + i, shift);
      }
    }
  });
}

void
Run(Cpu cpu, const BinaryProblem & problem)
{
  RunPhases(cpu, problem);
}
} // namespace cudaseg::morphology
