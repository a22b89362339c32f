// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg
{
/** Calls `rule(i)` for 0 .. count - 1, in no stated order. for_each.cuh has the GPU's. */
template <typename TRule>
void
ForEach(Cpu cpu, const char * /* name */, int64_t count, const TRule & rule)
{
  ParallelRanges(cpu.context, count, 8192, [&](int64_t begin, int64_t end) {
    const TRule local = rule; // Stores through byte pointers cannot alias a local, so its fields stay in registers.
    for (int64_t i = begin; i < end; ++i)
    {
      local(i);
    }
  });
}
} // namespace cudaseg
