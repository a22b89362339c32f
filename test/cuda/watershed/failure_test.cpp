// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/watershed/watershed.h"
#include "support/backends.h"
#include "support/reliefs.h"

#include <emulator.h>

namespace cudaseg::test
{
namespace
{
std::vector<uint32_t>
Segment(Backend backend, bool full = false)
{
  const Shape            shape{ 40, 12, 9 };
  Context                context(On(backend));
  const Buffer<uint8_t>  relief(context, Noise<uint8_t>(shape, 2, 1));
  const Buffer<uint32_t> labels(context, shape.Count());
  Watershed(context, relief.Data(), nullptr, labels.Data(), shape, { full });
  return ToVector(context, labels);
}

TEST(EmulatedBasins, ThreadOrderChangesNothing)
{
  for (uint64_t seed = 0; seed < 20; ++seed)
  {
    emulator::SetSeed(seed);
    EXPECT_TRUE(SameBytes(Segment(Backend::Cuda, seed % 2 != 0), Segment(Backend::Cpu, seed % 2 != 0))) << seed;
  }
}

TEST(EmulatedBasins, EveryFailedCallIsReportedAndLeaksNothing)
{
  using emulator::Operation;
  const std::vector<uint32_t> expected = Segment(Backend::Cpu);
  for (const Operation operation : { Operation::Allocation, Operation::Copy, Operation::Launch })
  {
    size_t failures = 0;
    for (size_t call = 0; call == 0 || emulator::FailureFired(); ++call)
    {
      emulator::FailAfter(operation, call);
      try
      {
        EXPECT_TRUE(SameBytes(Segment(Backend::Cuda), expected));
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
    EXPECT_GE(failures, 4U);
  }
  emulator::Reset();
}
} // namespace
} // namespace cudaseg::test
