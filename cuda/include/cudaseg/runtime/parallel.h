// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/shape.h"

#include <algorithm>
#include <functional>

namespace cudaseg
{
/** OMP_NUM_THREADS, or else one thread for each processor that the engine may use. */
int
DefaultThreadCount();

/** Calls `body(task, worker)` for each task in 0 .. tasks - 1, in no stated order, with worker below the context's
 * thread count. The first exception, Cancelled included, stops the remaining tasks and is thrown here. */
void
ParallelFor(Context & context, int64_t tasks, const std::function<void(int64_t, int)> & body);

/** This overload takes a lambda by reference, because a std::function would copy it to the heap. */
template <typename TBody>
void
ParallelFor(Context & context, int64_t tasks, const TBody & body)
{
  const std::function<void(int64_t, int)> reference = std::cref(body);
  ParallelFor(context, tasks, reference);
}

/** Calls `body(begin, end)` on consecutive ranges of `grain` items that cover 0 .. count - 1. */
template <typename TBody>
void
ParallelRanges(Context & context, int64_t count, int64_t grain, const TBody & body)
{
  ParallelFor(context, DivideUp(count, grain), [&](int64_t task, int) {
    body(task * grain, std::min(count, (task + 1) * grain));
  });
}

/** A grain for work that only moves memory. */
inline constexpr int64_t BytesPerTask = 1 << 20;

/** memcpy on the context's threads. It reports no progress, so it may be called under a lock. */
void
ParallelCopy(const Context & context, void * to, const void * from, size_t bytes);
} // namespace cudaseg
