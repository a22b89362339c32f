// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/launch.cuh"

namespace cudaseg
{
template <typename TRule>
__global__ void
ForEachKernel(int64_t count, TRule rule)
{
  for (int64_t i = GlobalThread(); i < count; i += GlobalThreads())
  {
    rule(i);
  }
}

/** Calls `rule(i)` for 0 .. count - 1, with neighbouring threads on neighbouring items. */
template <typename TRule>
void
ForEach(Gpu gpu, const char * name, int64_t count, const TRule & rule)
{
  if (count > 0)
  {
    Launch(gpu, name, ForEachKernel<TRule>, GridFor(count), count, rule);
  }
}

/** ForEach for items that take long. Its small blocks spread a short list over more multiprocessors. */
template <int64_t TGrain = 512, typename TRule>
void
ForEachCostly(Gpu gpu, const char * name, int64_t count, const TRule & rule)
{
  if (count > 0)
  {
    Launch(gpu, name, ForEachKernel<TRule>, GridFor(count, 64), count, rule);
  }
}
} // namespace cudaseg
