// SPDX-License-Identifier: Apache-2.0
// The engine has its own threads because OpenMP's wait by spinning, and only a setting for the whole process, which
// belongs to the host program, can change that.
#include "runtime/team.h"

#include "cudaseg/runtime/counters.h"
#include "runtime/platform/platform.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace cudaseg
{
namespace
{
/** A filter's loops follow each other closely, and waking a thread takes longer than many of them. So a thread stays
 * awake for this long before it sleeps, while it offers its core to any other thread that can use it. */
constexpr std::chrono::microseconds StayAwake{ 300 };

template <typename TCondition>
void
YieldBrieflyUntil(const TCondition & condition)
{
  const auto deadline = std::chrono::steady_clock::now() + StayAwake;
  while (!condition() && std::chrono::steady_clock::now() < deadline)
  {
    std::this_thread::yield();
  }
}

/** With these settings an OpenMP library in the process binds the main thread to one core as it loads, and every new
 * thread inherits that. */
bool
MayBeBoundByOpenMp()
{
  if (const char * binding = std::getenv("OMP_PROC_BIND"))
  {
    std::string lower = binding;
    std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
    return lower != "false";
  }
  return std::getenv("OMP_PLACES") != nullptr || std::getenv("GOMP_CPU_AFFINITY") != nullptr;
}

/** One call of RunTeam. */
struct Job
{
  const std::function<void(int)> & work;
  int                              threads;
  int                              joined = 1; ///< The caller, and the helpers that have begun.
  std::atomic<int>                 busyHelpers{ 0 };
};

/** The helper threads of the process. Any number of callers may use them at once. */
class Helpers
{
public:
  /** Never destroyed, because its threads live until the process ends. */
  static Helpers &
  Instance()
  {
    static Helpers * instance = [] {
      // A forked child has none of the threads, and may have inherited a held lock, so it starts afresh.
      platform::OnFork(nullptr, nullptr, [] { instance = new Helpers; });
      // The helpers run this library's code until the process ends, so a plug-in that holds it must not be unloaded.
      platform::KeepEngineLoaded();
      return new Helpers;
    }();
    return *instance;
  }

  void
  Run(Job & job)
  {
    Offer(job);
    job.work(0);

    std::unique_lock lock(m_Mutex);
    Withdraw(job);
    m_Wanted -= job.threads - 1;
    const auto allReturned = [&] { return job.busyHelpers == 0; };
    lock.unlock();
    YieldBrieflyUntil(allReturned);
    if (!allReturned())
    {
      lock.lock();
      m_HelperReturned.wait(lock, allReturned);
    }
  }

private:
  void
  Offer(Job & job)
  {
    {
      const std::lock_guard lock(m_Mutex);
      m_Offers.push_back(&job);
      m_HasOffers = true;
      m_Wanted += job.threads - 1;
      try
      {
        for (; m_Started < m_Wanted; ++m_Started)
        {
          std::thread([this] { Serve(); }).detach();
        }
      }
      catch (const std::system_error &) // NOLINT(bugprone-empty-catch): a smaller team does the same work.
      {}
    }
    for (int helper = 1; helper < job.threads; ++helper)
    {
      m_JobOffered.notify_one();
    }
  }

  /** Lets no more helpers join the job. The lock must be held. */
  void
  Withdraw(const Job & job)
  {
    m_Offers.erase(std::remove(m_Offers.begin(), m_Offers.end(), &job), m_Offers.end());
    m_HasOffers = !m_Offers.empty();
  }

  [[noreturn]] void
  Serve()
  {
    // A helper may be started from the handler that downloads a guarded image, and would inherit its blocked signal.
    platform::UnblockFaults();
    if (MayBeBoundByOpenMp())
    {
      platform::AllowAllProcessors();
    }
    const auto hasOffers = [this] { return m_HasOffers.load(); };
    for (;;)
    {
      YieldBrieflyUntil(hasOffers);
      std::unique_lock lock(m_Mutex);
      m_JobOffered.wait(lock, hasOffers);
      Job &     job = *m_Offers.front();
      const int worker = job.joined++;
      ++job.busyHelpers;
      if (job.joined == job.threads)
      {
        Withdraw(job);
      }
      lock.unlock();

      job.work(worker);

      lock.lock();
      Withdraw(job);
      if (--job.busyHelpers == 0) // The caller may now return, so the job must not be touched again.
      {
        m_HelperReturned.notify_all();
      }
    }
  }

  std::mutex              m_Mutex;
  std::condition_variable m_JobOffered;
  std::condition_variable m_HelperReturned;
  std::vector<Job *>      m_Offers;             ///< The jobs that can take another helper, oldest first.
  std::atomic<bool>       m_HasOffers{ false }; ///< May be read without the lock.
  int                     m_Wanted = 0;         ///< The helpers that the running jobs ask for together.
  int                     m_Started = 0;
};
} // namespace

void
RunTeam(int threads, const std::function<void(int)> & work)
{
  if (threads <= 1)
  {
    work(0);
    return;
  }
  const auto start = std::chrono::steady_clock::now();
  Job        job{ work, threads };
  Helpers::Instance().Run(job);
  detail::CountTeamTime((std::chrono::steady_clock::now() - start) / std::chrono::nanoseconds(1));
}

int
CountUsableProcessors()
{
  if (!MayBeBoundByOpenMp())
  {
    return platform::CountAllowedProcessors();
  }
  static const int unbound = std::async(std::launch::async, [] {
                               platform::AllowAllProcessors();
                               return platform::CountAllowedProcessors();
                             }).get();
  return unbound;
}
} // namespace cudaseg
