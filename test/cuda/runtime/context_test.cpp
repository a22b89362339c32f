// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/counters.h"
#include "cudaseg/runtime/parallel.h"
#include "support/backends.h"
#include "support/environment.h"

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <thread>

namespace cudaseg::test
{
namespace
{
TEST(Backend, NamesAreParsedInAnyCase)
{
  EXPECT_EQ(ParseBackend("CUDA"), Backend::Cuda);
  EXPECT_EQ(ParseBackend("cpu"), Backend::Cpu);
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "'gpu'", [] { ParseBackend("gpu"); }));
}

TEST(Backend, DefaultComesFromTheProgramThenTheEnvironment)
{
  SetVariable("CUDASEG_BACKEND", nullptr);
  EXPECT_EQ(GetDefaultBackend(), Backend::Auto);
  SetVariable("CUDASEG_BACKEND", "cpu");
  EXPECT_EQ(GetDefaultBackend(), Backend::Cpu);
  SetVariable("CUDASEG_BACKEND", "fast");
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "CUDASEG_BACKEND", GetDefaultBackend));
  SetDefaultBackend(Backend::Auto);
  EXPECT_EQ(GetDefaultBackend(), Backend::Auto);
  SetVariable("CUDASEG_BACKEND", nullptr);
}

TEST(Backend, AutoTakesTheGpuOrSaysWhyNotAndCudaThrows)
{
  const CudaStatus & status = GetCudaStatus();
  const Context      context(On(Backend::Auto));
  EXPECT_EQ(context.OnDevice(), !status.devices.empty());
  EXPECT_EQ(context.Note(), status.unavailableReason);
  if (status.devices.empty())
  {
    EXPECT_FALSE(context.Note().empty());
    EXPECT_TRUE(Fails(ErrorKind::Backend, status.unavailableReason, [] { const Context cuda(On(Backend::Cuda)); }));
  }
}

TEST(CpuInstructionSets, EachCanBeChosen)
{
  for (const std::string & name : InstructionSets())
  {
    SetInstructionSet(name);
    EXPECT_EQ(CurrentInstructionSet(), name);
  }
  SetInstructionSet("");
  EXPECT_EQ(CurrentInstructionSet(), InstructionSets().front());
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, InstructionSets().back(), [] { SetInstructionSet("MMX"); }));
}

TEST(CpuParallelFor, RunsEachTaskOnceWithinTheThreadLimit)
{
  for (const int threads : { 1, 3 })
  {
    Context                   context(On(Backend::Cpu, threads));
    std::vector<int>          runs(1000);
    std::set<std::thread::id> seen;
    std::mutex                mutex;
    ParallelFor(context, 1000, [&](int64_t task, int worker) {
      ++runs[task];
      const std::lock_guard lock(mutex);
      seen.insert(std::this_thread::get_id());
      EXPECT_LT(worker, threads);
    });
    EXPECT_EQ(runs, std::vector<int>(1000, 1));
    EXPECT_LE(static_cast<int>(seen.size()), threads);
  }
}

TEST(CpuParallelFor, PassesOnAnException)
{
  Context context(On(Backend::Cpu, 3));
  EXPECT_THROW(ParallelFor(context, 100, [](int64_t, int) { throw std::length_error("task"); }), std::length_error);
}

TEST(CpuParallelFor, CancelsFromTheCallersThreadBetweenTasks)
{
  const std::thread::id caller = std::this_thread::get_id();
  ContextOptions        options = On(Backend::Cpu, 3);
  options.progress = [&](double) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    return false;
  };
  Context context(options);
  EXPECT_THROW(
    ParallelFor(context, 100000, [](int64_t, int) { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }),
    Cancelled);
}

CUDASEG_BACKEND_SUITE(Memory);

TYPED_TEST(Memory, FillsAndCopiesInOrder)
{
  Context               context(On(TypeParam::value));
  const Buffer<uint8_t> first(context, std::vector<uint8_t>{ 1, 2, 3, 4 });
  const Buffer<uint8_t> second(context, 4);
  context.Fill(first.Data() + 1, 9, 2);
  context.Copy(second.Data(), first.Data(), 4);
  EXPECT_EQ(ToVector(context, second), (std::vector<uint8_t>{ 1, 9, 9, 4 }));
}
} // namespace
} // namespace cudaseg::test
