// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/parallel.h"

#include "runtime/team.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <exception>

namespace cudaseg
{
int
DefaultThreadCount()
{
  // Schedulers, Dask and joblib set this variable to give each process its share of the cores.
  if (const char * text = std::getenv("OMP_NUM_THREADS"))
  {
    constexpr long MostThreads = 4096;
    if (const long threads = std::strtol(text, nullptr, 10); threads > 0)
    {
      return static_cast<int>(std::min(threads, MostThreads));
    }
  }
  return CountUsableProcessors();
}

void
ParallelFor(Context & context, int64_t tasks, const std::function<void(int64_t, int)> & body)
{
  std::atomic<int64_t> next{ 0 };
  std::atomic<bool>    failed{ false };
  std::exception_ptr   failure;
  const auto           work = [&](int worker) {
    try
    {
      for (int64_t task = next++; task < tasks && !failed; task = next++)
      {
        body(task, worker);
        if (worker == 0)
        {
          context.Tick(static_cast<double>(task) / static_cast<double>(tasks));
        }
      }
    }
    catch (...)
    {
      if (!failed.exchange(true))
      {
        failure = std::current_exception();
      }
    }
  };
  RunTeam(static_cast<int>(std::min<int64_t>(tasks, context.Threads())), std::cref(work));
  if (failure)
  {
    std::rethrow_exception(failure);
  }
}

void
ParallelCopy(const Context & context, void * to, const void * from, size_t bytes)
{
  // A staging block of a few megabytes must still give every thread a share.
  const size_t        grain = std::clamp<size_t>(bytes / context.Threads(), BytesPerTask / 4, BytesPerTask);
  std::atomic<size_t> next{ 0 };
  RunTeam(static_cast<int>(std::min<size_t>(bytes / grain, context.Threads())), [&](int) {
    for (size_t at = next.fetch_add(grain); at < bytes; at = next.fetch_add(grain))
    {
      std::memcpy(static_cast<char *>(to) + at, static_cast<const char *>(from) + at, std::min(grain, bytes - at));
    }
  });
}
} // namespace cudaseg
