// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg
{
/** ForEach for items that take long enough for a CPU thread to take only `TGrain` at a time. */
template <int64_t TGrain = 512, typename TRule>
void
ForEachCostly(Cpu cpu, const char * /* name */, int64_t count, const TRule & rule)
{
  ParallelRanges(cpu.context, count, TGrain, [&](int64_t begin, int64_t end) {
    const TRule local = rule; // Stores through byte pointers cannot alias a local, so its fields stay in registers.
    for (int64_t i = begin; i < end; ++i)
    {
      local(i);
    }
  });
}

/** Calls `rule(i)` for 0 .. count - 1, in no stated order. for_each.cuh has the GPU's. */
template <typename TRule>
void
ForEach(Cpu cpu, const char * name, int64_t count, const TRule & rule)
{
  ForEachCostly<8192>(cpu, name, count, rule);
}
} // namespace cudaseg
