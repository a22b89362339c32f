// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"
#include "cudaseg/runtime/parallel.h"

#include <algorithm>

/** Loops whose rules append items to a shared list, for passes that find the work of the next pass. */
namespace cudaseg
{
/** Asks for the cache lines of an object. */
inline void
Prefetch(const void * data, int64_t bytes = 1)
{
  const char * first = static_cast<const char *>(data);
  for (int64_t offset = 0; offset < bytes - 1; offset += 64)
  {
    __builtin_prefetch(first + offset);
  }
  __builtin_prefetch(first + bytes - 1);
}

/** A list that the threads of one pass append to, in no stated order. It has room for all that they can add. */
struct WorkList
{
  uint32_t * items;
  uint32_t * count;
};

/** What a rule appends through. work_list.cuh has the GPU's. */
template <typename TExecutor>
class Appender;

/** It appends in batches, which keeps threads off the counter, and neighbouring items together. */
template <>
class Appender<Cpu>
{
public:
  explicit Appender(const WorkList & list)
    : m_List(list)
  {}

  void
  operator()(uint32_t item)
  {
    If(true, item);
  }

  /** Appends the item if the condition holds, without branching on it. */
  void
  If(bool condition, uint32_t item)
  {
    m_Batch[m_Size] = item;
    m_Size += condition ? 1 : 0;
    if (m_Size == BatchSize)
    {
      Flush();
    }
  }

  void
  Flush()
  {
    if (m_Size > 0)
    {
      std::copy_n(m_Batch, m_Size, m_List.items + Atomic<Cpu>::Add(m_List.count, static_cast<uint32_t>(m_Size)));
      m_Size = 0;
    }
  }

private:
  static constexpr uint32_t BatchSize = 8192;

  WorkList m_List;
  uint64_t m_Size = 0; // Stores to the batch cannot alias this type.
  uint32_t m_Batch[BatchSize];
};

inline constexpr int64_t FetchAhead = 6;

/** The number of items for one task of a CPU thread, where each item is a fair amount of work. */
inline int64_t
WorkGrain(const Context & context, int64_t count)
{
  return std::clamp<int64_t>(count / (4 * context.Threads()), 256, 16384);
}

/** Calls `rule(i, append)` for 0 .. count - 1. A CPU thread first calls `fetch(i, false)` well before, and `fetch(i,
 * true)` shortly before, so that what the first has asked for tells the second what else to ask for. */
template <typename TRule, typename TFetch = int>
void
ForEachAppending(Cpu cpu,
                 const char * /* name */,
                 int64_t          count,
                 const WorkList & list,
                 const TRule &    rule,
                 const TFetch &   fetch = {})
{
  ParallelRanges(cpu.context, count, WorkGrain(cpu.context, count), [&](int64_t begin, int64_t end) {
    const TRule   local = rule;
    Appender<Cpu> append(list);
    for (int64_t i = begin; i < end; ++i)
    {
      if constexpr (std::is_class_v<TFetch>)
      {
        fetch(std::min(i + 2 * FetchAhead, end - 1), false);
        fetch(std::min(i + FetchAhead, end - 1), true);
      }
      local(i, append);
    }
    append.Flush();
  });
}

/** ForEachAppending for the positions in a list, whose length the host of a GPU need not know. It is at most `most`. */
template <typename TRule, typename TFetch = int>
void
ForEachListed(Cpu              cpu,
              const char *     name,
              const WorkList & from,
              int64_t /* most */,
              const WorkList & to,
              const TRule &    rule,
              const TFetch &   fetch = {})
{
  ForEachAppending(cpu, name, *from.count, to, rule, fetch);
}
} // namespace cudaseg
