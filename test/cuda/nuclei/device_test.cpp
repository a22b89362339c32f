// SPDX-License-Identifier: Apache-2.0

#include "finding.h"

#include <emulator.h>

namespace cudaseg::test
{
namespace
{
TEST(EmulatedBirthDeath, ThreadOrderChangesNothing)
{
  const Tissue tissue = Crowd(30, 28, 1);
  Search       cpu(On(Backend::Cpu), tissue);
  const Labels expected = cpu.Run(At(0.5));
  for (int seed = 0; seed < 5; ++seed)
  {
    emulator::SetSeed(seed);
    Search search(On(Backend::Cuda), tissue);
    EXPECT_TRUE(SameBytes(search.Run(At(0.5)), expected)) << seed;
    EXPECT_TRUE(SameBytes(search.Numbers(), cpu.Numbers())) << seed;
  }
}

TEST(EmulatedBirthDeath, AFailedAllocationLeaksNothing)
{
  const Tissue tissue(14, 14, { { 7, 7, 4, 4 } });
  size_t       failures = 0;
  for (size_t call = 0; call == 0 || emulator::FailureFired(); ++call)
  {
    EmptyPool();
    const size_t before = emulator::LiveDeviceBytes();
    emulator::FailAfter(emulator::Operation::Allocation, call);
    try
    {
      EXPECT_EQ(F1(tissue.truth, Search(On(Backend::Cuda), tissue).Run(At(0.5))), 1);
    }
    catch (const Error & error)
    {
      EXPECT_EQ(error.Kind(), ErrorKind::OutOfDeviceMemory);
      ++failures;
    }
    EmptyPool();
    EXPECT_EQ(emulator::LiveDeviceBytes(), before);
  }
  EXPECT_GT(failures, 3);
  emulator::Reset();
}
} // namespace
} // namespace cudaseg::test
