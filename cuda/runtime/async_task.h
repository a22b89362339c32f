// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"

#include <functional>
#include <future>

namespace cudaseg
{
/** Runs one job at a time beside a context: on a thread of its own and, for a device, on a stream of its own. Beside a
 * device the team has little else to do, so it helps with the job's copies.
 * The destructor waits for the job, so declare the task after whatever its job uses. */
class AsyncTask
{
public:
  explicit AsyncTask(const Context & beside)
    : m_Options{ beside.GetBackend(), beside.OnDevice() ? beside.Threads() : 1, beside.GetPlace() }
  {}

  /** Waits for the previous job, and then starts this one. */
  void
  Start(std::function<void(Context &)> job)
  {
    Finish();
    m_Job = std::async(std::launch::async, [options = m_Options, job = std::move(job)] {
      Context context(options);
      job(context);
      context.Synchronize();
    });
  }

  /** Waits for the job, if there is one, and throws what it threw. */
  void
  Finish()
  {
    if (m_Job.valid())
    {
      m_Job.get();
    }
  }

private:
  ContextOptions    m_Options;
  std::future<void> m_Job;
};

/** Waits for a context's queued work when it goes out of scope, so that Blocks declared before it can be freed. */
class DrainOnExit
{
public:
  explicit DrainOnExit(const Context & context)
    : m_Context(context)
  {}

  ~DrainOnExit()
  {
    if (m_Context.OnDevice())
    {
      device::Drain(m_Context.Stream());
    }
  }

  DrainOnExit(const DrainOnExit &) = delete;
  DrainOnExit &
  operator=(const DrainOnExit &) = delete;

private:
  const Context & m_Context;
};
} // namespace cudaseg
