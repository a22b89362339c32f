// SPDX-License-Identifier: Apache-2.0

#include "tracing.h"

#include <emulator.h>

namespace cudaseg::test
{
namespace
{
TEST(EmulatedRayTracing, ThreadOrderChangesNothing)
{
  const Patches patches({ 33, 28 }, 3, 25);
  for (const RayOptions & options : { RayOptions{ RayOutput::Sparse, 3 }, RayOptions{ RayOutput::Merged, 3, 0.9 } })
  {
    const Labels expected = Shot(On(Backend::Cpu), patches).Run(options);
    for (int seed = 0; seed < 50; ++seed)
    {
      emulator::SetSeed(seed);
      ASSERT_TRUE(SameBytes(Shot(On(Backend::Cuda), patches).Run(options), expected)) << seed;
    }
  }
}

TEST(EmulatedRayTracing, TheHostDoesNotWaitForEachRoundOfMerging)
{
  Shot shot(On(Backend::Cuda), Patches({ 96, 80 }, 3, 25));
  shot.context.Synchronize();
  emulator::ResetCounts();
  shot.Run({ RayOutput::Merged, 3 });
  EXPECT_LE(emulator::GetCounts().waits, 12U);
}

TEST(EmulatedRayTracing, AFailedAllocationLeaksNothingAndTheTracerGoesOn)
{
  const Patches patches({ 24, 24 }, 1, 2);
  const Labels  expected = Shot(On(Backend::Cpu), patches).Run();
  size_t        failures = 0;
  for (size_t call = 0; call == 0 || emulator::FailureFired(); ++call)
  {
    EmptyPool();
    const size_t before = emulator::LiveDeviceBytes();
    {
      Shot shot(On(Backend::Cuda), patches);
      emulator::FailAfter(emulator::Operation::Allocation, call);
      try
      {
        EXPECT_EQ(shot.Run(), expected) << "the pool may try again after emptying its cache";
      }
      catch (const Error & error)
      {
        EXPECT_EQ(error.Kind(), ErrorKind::OutOfDeviceMemory);
        EXPECT_EQ(shot.Run(), expected);
      }
    }
    failures += emulator::FailureFired() ? 1 : 0;
    EmptyPool();
    EXPECT_EQ(emulator::LiveDeviceBytes(), before);
  }
  EXPECT_GT(failures, 15U);
  emulator::Reset();
}
} // namespace
} // namespace cudaseg::test
