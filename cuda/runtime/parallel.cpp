// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/parallel.h"

#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <cstring>
#include <exception>

#ifdef __SANITIZE_THREAD__
#  include <sanitizer/tsan_interface.h>
#endif

namespace cudaseg
{
namespace
{
/** libgomp keeps idle threads for each thread that has led a team. A forked child has the list but not the threads,
 * and would wait for them for ever. So the forking thread, the only one that the child has, lets its own go first. */
void
ReleaseThreadsBeforeFork()
{
  static const int once = pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
  static_cast<void>(once);
}

/** libgomp is not instrumented, so ThreadSanitizer is told where a team starts and ends. */
#ifdef __SANITIZE_THREAD__
__attribute__((no_sanitize_thread))
#endif
void
RunTeam(int threads, const std::function<void(int)> & work)
{
  if (threads <= 1)
  {
    work(0);
    return;
  }
  ReleaseThreadsBeforeFork();
#ifdef __SANITIZE_THREAD__
  char start = 0;
  char end = 0;
  __tsan_release(&start);
#  pragma omp parallel num_threads(threads)
  {
    __tsan_acquire(&start);
    work(omp_get_thread_num());
    __tsan_release(&end);
  }
  __tsan_acquire(&end);
#else
#  pragma omp parallel num_threads(threads)
  work(omp_get_thread_num());
#endif
}
} // namespace

int
DefaultThreadCount()
{
  return omp_get_max_threads();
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
  // A team of the full size every time: libgomp ends and restarts threads when the size changes.
  RunTeam(tasks > 1 ? context.Threads() : 1, std::cref(work));
  if (failure)
  {
    std::rethrow_exception(failure);
  }
}

void
ParallelCopy(const Context & context, void * to, const void * from, size_t bytes)
{
  constexpr size_t    grain = BytesPerTask;
  std::atomic<size_t> next{ 0 };
  RunTeam(bytes > grain ? context.Threads() : 1, [&](int) {
    for (size_t at = next.fetch_add(grain); at < bytes; at = next.fetch_add(grain))
    {
      std::memcpy(static_cast<char *>(to) + at, static_cast<const char *>(from) + at, std::min(grain, bytes - at));
    }
  });
}
} // namespace cudaseg
