// SPDX-License-Identifier: Apache-2.0

// Launches that a GPU would refuse and barriers on which it could hang, each beside its correction.

#include "support.h"

namespace cudaseg::emulator::test
{
namespace
{

using PlantedLaunchFault = EmulatorTest;

__global__ void
Nothing()
{}

TEST_F(PlantedLaunchFault, ShapeBeyondTheLimits)
{
  const std::pair<Shape, Shape> wrongAndRight[] = {
    { { 0, 1 }, { 1, 1 } },
    { { 1, 1025 }, { 1, 1024 } },
    { { 1, { 32, 33 } }, { 1, { 32, 32 } } },
    { { 1, { 1, 1, 65 } }, { 1, { 1, 1, 64 } } },
    { { { 1, 65536 }, 1 }, { { 1, 65535 }, 1 } },
    { { { 1, 1, 65536 }, 1 }, { { 1, 1, 65535 }, 1 } },
    { { 0x80000000U, 1 }, { 65536, 1 } },
  };
  for (const auto & [wrong, right] : wrongAndRight)
  {
    EXPECT_EQ(Launch(wrong, Nothing), cudaErrorInvalidConfiguration);
    EXPECT_CUDA(LaunchAndWait(right, Nothing));
  }
}

__global__ void
UseFortyKibibytes()
{
  __shared__ char first[20 * 1024];
  __shared__ char second[20 * 1024];
  first[0] = 1;
  second[0] = first[0];
  first[1] = second[0];
}

TEST_F(PlantedLaunchFault, TooMuchSharedMemory)
{
  EXPECT_EQ(Launch({ 1, 1, 49153 }, Nothing), cudaErrorInvalidValue);
  EXPECT_CUDA(LaunchAndWait({ 1, 1, 49152 }, Nothing));
  EXPECT_CUDA(LaunchAndWait({ 1, 1, 8192 }, UseFortyKibibytes));
  ExpectReport(cudaErrorLaunchFailure, "49153 bytes of shared memory", [] {
    return LaunchAndWait({ 1, 1, 8193 }, UseFortyKibibytes);
  });
}

template <std::size_t Size>
struct Table
{
  char m_Bytes[Size];
};

template <std::size_t Size>
__global__ void
TakeTable(Table<Size>)
{}

TEST_F(PlantedLaunchFault, ArgumentsTooLarge)
{
  EXPECT_EQ(Launch({ 1, 1 }, TakeTable<32765>, Table<32765>{}), cudaErrorInvalidValue);
  EXPECT_CUDA(LaunchAndWait({ 1, 1 }, TakeTable<32764>, Table<32764>{}));
}

__global__ void
ReturnBeforeBarrier(unsigned size)
{
  if (threadIdx.x >= size)
  {
    return;
  }
  __syncthreads();
}

__global__ void
BarrierInEachBranch(unsigned split)
{
  if (threadIdx.x < split) // NOLINT(bugprone-branch-clone): the planted fault.
  {
    __syncthreads();
  }
  else
  {
    __syncthreads();
  }
}

__global__ void
HalfAWarpVotes(unsigned mask)
{
  if (threadIdx.x % warpSize < 16)
  {
    __ballot_sync(mask, 1);
  }
  __syncthreads();
}

void
ExpectStuck(void (*kernel)(unsigned), unsigned wrong, unsigned right, const char * cause)
{
  ExpectReport(cudaErrorLaunchFailure, cause, [&] { return LaunchAndWait({ 4, 64 }, kernel, wrong); });
  EXPECT_EQ(LaunchAndWait({ 4, 64 }, kernel, right), cudaErrorLaunchFailure) << "the error is sticky";
  Reset();
  EXPECT_CUDA(LaunchAndWait({ 4, 64 }, kernel, right));
}

TEST_F(PlantedLaunchFault, SomeThreadsReturnBeforeABarrier)
{
  ExpectStuck(ReturnBeforeBarrier, 60, 64, "divergent barrier: 4 of 64 threads have returned; 60 wait at");
}

TEST_F(PlantedLaunchFault, ThreadsWaitAtDifferentBarriers)
{
  ExpectStuck(BarrierInEachBranch, 32, 64, "divergent barrier: a thread reached");
}

TEST_F(PlantedLaunchFault, MaskNamesLanesThatNeverCome)
{
  ExpectStuck(HalfAWarpVotes, 0xffffffffU, 0xffffU, "lanes 0xffff wait for mask 0xffffffff");
}

TEST_F(PlantedLaunchFault, MaskOmitsTheCaller)
{
  ExpectStuck(HalfAWarpVotes, 0x7fffU, 0xffffU, "not in the mask");
}

TEST_F(PlantedLaunchFault, BarrierInHostCode)
{
  EXPECT_DEATH(__syncthreads(), "host code used a barrier");
  EXPECT_CUDA(LaunchAndWait({ 1, 1 }, ReturnBeforeBarrier, 1U));
}

} // namespace
} // namespace cudaseg::emulator::test
