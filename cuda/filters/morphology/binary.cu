// SPDX-License-Identifier: Apache-2.0
#include "filters/morphology/binary_sequence.h"
#include "cudaseg/primitives/for_each.cuh"

namespace cudaseg::morphology
{
void
Gather(Gpu gpu, const Gathering & gathering)
{
  ForEach(gpu, "binary morphology: gather", gathering.count, [=] CUDASEG_LAMBDA(int64_t i) {
    uint32_t bits = gathering.keep ? gathering.target[i] : 0;
    for (int64_t tap = 0; tap < gathering.tapCount; ++tap)
    {
      const int64_t offset = gathering.taps[tap];
      bits |= BitsFrom(gathering.source + i + (offset >> 5), static_cast<uint32_t>(offset & 31));
    }
    gathering.target[i] = bits;
  });
}

void
Run(Gpu gpu, const BinaryProblem & problem)
{
  RunPhases(gpu, problem);
}
} // namespace cudaseg::morphology
