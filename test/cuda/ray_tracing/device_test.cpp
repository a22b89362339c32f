// SPDX-License-Identifier: Apache-2.0

#include "video.h"

#include <emulator.h>

namespace cudaseg::test
{
namespace
{
TEST(EmulatedRayTracing, ThreadOrderChangesNothing)
{
  const Patches patches({ 33, 28 }, 3, 25);
  for (const RayOptions & options : { RayOptions{ RayOutput::Sparse, 3 },
                                      RayOptions{ RayOutput::Merged, 3, 0.9 },
                                      RayOptions{ RayOutput::Merged, 4, 1, 1 } })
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

TEST(EmulatedTracking, ThreadOrderChangesNothing)
{
  Scene next = ThreeCards().Moved(9, 3);
  next.cards[0].value = 60;
  const auto labelsOn = [&](Backend backend) {
    Video video(backend);
    for (const Scene & scene : { ThreeCards(), next, ThreeCards() })
    {
      video.Show(scene);
    }
    return video.labels;
  };
  const Labels expected = labelsOn(Backend::Cpu);
  for (int seed = 0; seed < 5; ++seed)
  {
    emulator::SetSeed(seed);
    ASSERT_TRUE(SameBytes(labelsOn(Backend::Cuda), expected)) << seed;
  }
}

TEST(EmulatedTracking, AfterAFailedAllocationTheCpuGoesOnWithTheSameLabels)
{
  const Scene scene{ { 40, 32 }, 100, { { 2, 2, 12, 10, 160 }, { 22, 8, 12, 14, 220 } } };
  Scene       next = scene;
  next.cards[0].top += 8;
  size_t failures = 0;
  for (size_t call = 0; call == 0 || emulator::FailureFired(); ++call)
  {
    emulator::Reset();
    Video video(Backend::Cuda);
    video.Show(scene);
    EmptyPool();
    emulator::FailAfter(emulator::Operation::Allocation, call);
    try
    {
      EXPECT_EQ(video.Show(next), (Labels{ 2, 3, 1 }));
    }
    catch (const Error & error)
    {
      EXPECT_EQ(error.Kind(), ErrorKind::OutOfDeviceMemory);
      video.backend = Backend::Cpu;
      EXPECT_EQ(video.Show(next), (Labels{ 2, 3, 1 }));
    }
    EXPECT_EQ(video.tracker.Frames(), 2U);
    failures += emulator::FailureFired() ? 1 : 0;
  }
  EXPECT_GT(failures, 4U);
  emulator::Reset();
}

TEST(EmulatedTracking, AGpuThatDiesWithTheLastFrameIsNamedAndAResetGoesOn)
{
  {
    Video video(Backend::Cuda);
    video.Show(ThreeCards());
    emulator::FailAfter(emulator::Operation::Kernel, 0);
    EXPECT_THROW(video.Show(ThreeCards()), Error);
    video.backend = Backend::Cpu;
    EXPECT_TRUE(Fails(ErrorKind::Backend, "reset the tracker", [&] { video.Show(ThreeCards()); }));
    video.tracker.Reset();
    EXPECT_EQ(video.Show(ThreeCards()), (Labels{ 2, 3, 4, 1 }));
  }
  emulator::Reset();
}
} // namespace
} // namespace cudaseg::test
