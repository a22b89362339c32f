// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"

namespace cudaseg::nuclei
{
/** ForEach, for items that are each microseconds of work. */
template <typename TExecutor, typename TRule>
void
ForEachNucleus(TExecutor executor, const char * name, int64_t count, const TRule & rule)
{
  if constexpr (std::is_same_v<TExecutor, Cpu>)
  {
    ParallelRanges(executor.context, count, 16, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
      {
        rule(i);
      }
    });
  }
  else
  {
    ForEach(executor, name, count, rule);
  }
}
} // namespace cudaseg::nuclei
