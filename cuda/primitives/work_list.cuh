// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.cuh"
#include "primitives/work_list.h"

namespace cudaseg
{
/** The GPU appends with an atomic addition. The compiler combines those of a warp into one. */
template <>
class Appender<Gpu>
{
public:
  CUDASEG_HD explicit Appender(const WorkList & list)
    : m_List(list)
  {}

  CUDASEG_HD void
  operator()(uint32_t item) const
  {
    m_List.items[Atomic<Gpu>::Add(m_List.count, 1U)] = item;
  }

  CUDASEG_HD void
  If(bool condition, uint32_t item) const
  {
    if (condition)
    {
      (*this)(item);
    }
  }

private:
  WorkList m_List;
};

template <typename TRule>
__global__ void
ForEachAppendingKernel(int64_t most, const uint32_t * count, WorkList list, TRule rule)
{
  Appender<Gpu> append(list);
  for (int64_t i = GlobalThread(), end = count != nullptr ? *count : most; i < end; i += GlobalThreads())
  {
    rule(i, append);
  }
}

/** A GPU hides the wait for memory by itself, and has no use for `fetch`. */
template <typename TRule, typename TFetch = int>
void
ForEachAppending(Gpu              gpu,
                 const char *     name,
                 int64_t          count,
                 const WorkList & list,
                 const TRule &    rule,
                 const TFetch & /* fetch */ = {})
{
  if (count > 0)
  {
    Launch(gpu, name, ForEachAppendingKernel<TRule>, GridFor(count, 128), count, nullptr, list, rule);
  }
}

template <typename TRule, typename TFetch = int>
void
ForEachListed(Gpu              gpu,
              const char *     name,
              const WorkList & from,
              int64_t          most,
              const WorkList & to,
              const TRule &    rule,
              const TFetch & /* fetch */ = {})
{
  constexpr int64_t MostThreads = 1 << 17; // The list may be short, and then more would only find that out.
  Launch(
    gpu, name, ForEachAppendingKernel<TRule>, GridFor(std::min(most, MostThreads), 128), most, from.count, to, rule);
}
} // namespace cudaseg
