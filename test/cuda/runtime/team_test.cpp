// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/parallel.h"
#include "runtime/team.h"

#include <gtest/gtest.h>
#ifndef _WIN32
#  include <sched.h>
#endif

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace cudaseg::test
{
namespace
{
/** Runs `work` on every member of a team, by keeping each until all have come. */
void
RunOnWholeTeam(int threads, const std::function<void(int)> & work)
{
  std::atomic<int> arrived{ 0 };
  RunTeam(threads, [&](int worker) {
    work(worker);
    for (++arrived; arrived < threads;)
    {
      std::this_thread::yield();
    }
  });
}

TEST(CpuTeam, EveryHelperComesWithItsOwnNumberEvenAfterSleeping)
{
  for (const int threads : { 5, 2, 9 })
  {
    std::vector<int> calls(threads);
    RunOnWholeTeam(threads, [&](int worker) { ++calls.at(worker); });
    EXPECT_EQ(calls, std::vector<int>(threads, 1));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(CpuTeam, ServesSeveralCallersAndNestedLoopsAtOnce)
{
  std::atomic<int64_t>     sum{ 0 };
  std::vector<std::thread> callers(4);
  for (std::thread & caller : callers)
  {
    caller = std::thread([&] {
      Context outer({ Backend::Cpu, 3, -1, {}, nullptr });
      for (int round = 0; round < 200; ++round)
      {
        ParallelFor(outer, 5, [&](int64_t, int) {
          Context inner({ Backend::Cpu, 2, -1, {}, nullptr });
          ParallelFor(inner, 10, [&](int64_t task, int) { sum += task; });
        });
      }
    });
  }
  for (std::thread & caller : callers)
  {
    caller.join();
  }
  EXPECT_EQ(sum, 4 * 200 * 5 * 45);
}

#ifndef _WIN32 // A thread there inherits neither blocked signals nor its parent's processors.
TEST(CpuTeam, HelpersTakeFaultsAlthoughTheyWereStartedFromAHandler)
{
  GTEST_FLAG_SET(death_test_style, "threadsafe"); // A new process, whose helpers have not started.
  const auto check = [] {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &faults, nullptr);
    int isBlocked[2] = {};
    RunOnWholeTeam(2, [&](int worker) {
      sigset_t own;
      pthread_sigmask(SIG_BLOCK, nullptr, &own);
      isBlocked[worker] = sigismember(&own, SIGSEGV);
    });
    std::_Exit(isBlocked[0] == 1 && isBlocked[1] == 0 ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST(CpuTeam, UsesAllProcessorsAlthoughOpenMpHasBoundTheCaller)
{
  GTEST_FLAG_SET(death_test_style, "threadsafe"); // A new process, whose helpers have not started.
  const auto check = [] {
    const auto countOwn = [] {
      cpu_set_t allowed;
      sched_getaffinity(0, sizeof(allowed), &allowed);
      return CPU_COUNT(&allowed);
    };
    for (const char * name : { "OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY" })
    {
      unsetenv(name);
    }
    const int processors = countOwn();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    const bool obeysTaskset = DefaultThreadCount() == 1;

    setenv("OMP_PROC_BIND", "true", 1);
    int ofMember[2] = {};
    RunOnWholeTeam(2, [&](int worker) { ofMember[worker] = countOwn(); });
    const bool spreads = DefaultThreadCount() >= processors && ofMember[0] == 1 && ofMember[1] >= processors;

    setenv("OMP_NUM_THREADS", "7,2", 1);
    std::_Exit(obeysTaskset && spreads && DefaultThreadCount() == 7 ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}
#endif
} // namespace
} // namespace cudaseg::test
