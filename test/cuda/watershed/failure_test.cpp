// SPDX-License-Identifier: Apache-2.0
#include "segmenting.h"

#include <emulator.h>

namespace cudaseg::test
{
namespace
{
/** Mode 0 is plain, 1 merges in memory, and 2 merges in slabs. */
Labels
Segment(Backend backend, int mode, bool full = false)
{
  const Shape shape = mode == 0 ? Shape{ 40, 12, 9 } : Shape{ 12, 5, 4 };
  return Scene<uint8_t>(On(backend), { Noise<double>(shape, mode == 0 ? 2 : 4, 1), shape, full })
    .Segment(mode == 2 ? 2 : 0, mode == 0 ? Labelling{} : Labelling{ 1, 0, 0, true });
}

TEST(EmulatedBasins, ThreadOrderChangesNothing)
{
  for (int seed = 0; seed < 36; ++seed)
  {
    emulator::SetSeed(seed);
    EXPECT_TRUE(
      SameBytes(Segment(Backend::Cuda, seed % 3, seed % 2 != 0), Segment(Backend::Cpu, seed % 3, seed % 2 != 0)))
      << seed;
  }
}

TEST(EmulatedBasins, FreeDeviceMemorySizesTheSlabs)
{
  const Shape     shape{ 20, 20, 200 };
  const Landscape land{ Noise<double>(shape, 9, 1), shape };
  EmptyPool();
  emulator::SetMemorySize(400'000);
  {
    Scene<uint8_t> scene(On(Backend::Cuda), land);
    EXPECT_TRUE(SameBytes(scene.Segment(0), ReferenceBasins(land)));
    EXPECT_TRUE(scene.run.Streams());

    scene.run.Forget();
    EmptyPool();
    emulator::SetMemorySize(emulator::LiveDeviceBytes() + 10'000);
    EXPECT_TRUE(Fails(ErrorKind::OutOfDeviceMemory, "bytes are needed", [&] { scene.Segment(0); }));
  }
  emulator::Reset();
}

void
FailEveryCall(int mode)
{
  using emulator::Operation;
  const Labels expected = Segment(Backend::Cpu, mode);
  for (const Operation operation : { Operation::Allocation, Operation::Copy, Operation::Launch })
  {
    size_t failures = 0;
    for (size_t call = 0; call == 0 || emulator::FailureFired(); ++call)
    {
      emulator::FailAfter(operation, call);
      try
      {
        EXPECT_TRUE(SameBytes(Segment(Backend::Cuda, mode), expected));
        // The pool asks again after it has given back what it had cached.
        EXPECT_TRUE(operation == Operation::Allocation || !emulator::FailureFired()) << call;
      }
      catch (const Error & error)
      {
        ++failures;
        EXPECT_EQ(error.Kind(), operation == Operation::Allocation ? ErrorKind::OutOfDeviceMemory : ErrorKind::Backend);
      }
      EmptyPool();
      EXPECT_EQ(emulator::LiveDeviceBytes(), 0U);
    }
    // Slabs leave blocks in the pool's cache from the start, so the test below has their allocations fail for good.
    EXPECT_GE(failures, mode == 2 && operation == Operation::Allocation ? 1U : 4U);
  }
  emulator::Reset();
}

TEST(EmulatedBasins, EveryFailedCallIsReportedAndLeaksNothing)
{
  for (const int mode : { 0, 1, 2 })
  {
    SCOPED_TRACE(mode);
    FailEveryCall(mode);
  }
}

TEST(EmulatedBasins, SlabsRunOutOfDeviceMemoryCleanlyAtAnyPoint)
{
  const Labels expected = Segment(Backend::Cpu, 2);
  Labels       labels;
  size_t       failures = 0;
  for (size_t bytes = 256; labels.empty(); bytes += 128)
  {
    emulator::SetMemorySize(bytes);
    try
    {
      labels = Segment(Backend::Cuda, 2);
    }
    catch (const Error & error)
    {
      ++failures;
      ASSERT_EQ(error.Kind(), ErrorKind::OutOfDeviceMemory);
    }
    EmptyPool();
    EXPECT_EQ(emulator::LiveDeviceBytes(), 0U);
  }
  EXPECT_TRUE(SameBytes(labels, expected));
  EXPECT_GE(failures, 20U);
  emulator::Reset();
}
} // namespace
} // namespace cudaseg::test
