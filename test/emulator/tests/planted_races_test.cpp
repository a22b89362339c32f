// SPDX-License-Identifier: Apache-2.0

// Faults that depend on the order of threads. Each kernel holds the fault and its correction.

#include "support.h"

#include <numeric>

namespace cudaseg::emulator::test
{
namespace
{

using PlantedRace = EmulatorTest;

constexpr unsigned Threads = 64;

/** A data race gives wrong answers on every seed or, under ThreadSanitizer, a report. */
template <typename IsRight>
void
ExpectRaceExposed(IsRight isRight)
{
#ifdef __SANITIZE_THREAD__
  EXPECT_DEATH((isRight(), std::exit(0)), "ThreadSanitizer: data race");
#else
  EXPECT_EQ(CountFailingSeeds(isRight), Seeds);
#endif
}

enum class Omit
{
  Nothing,
  BarrierAfterWrite,
  BarrierAfterRead
};

__global__ void
RotateTwice(unsigned * out, Omit omit)
{
  __shared__ unsigned tile[Threads];
  unsigned            value = blockIdx.x * Threads + threadIdx.x;
  for (int round = 0; round < 2; ++round)
  {
    tile[threadIdx.x] = value;
    if (omit != Omit::BarrierAfterWrite)
    {
      __syncthreads();
    }
    value = tile[(threadIdx.x + 1) % Threads];
    if (omit != Omit::BarrierAfterRead)
    {
      __syncthreads();
    }
  }
  out[blockIdx.x * Threads + (threadIdx.x + 2) % Threads] = value;
}

bool
Rotates(Omit omit)
{
  std::vector<unsigned> expected(5 * Threads);
  std::iota(expected.begin(), expected.end(), 0U);
  const DeviceArray<unsigned> out(expected.size());
  EXPECT_CUDA(Launch({ 5, Threads }, RotateTwice, out.Data(), omit));
  return out.Read() == expected;
}

TEST_F(PlantedRace, MissingSyncthreads)
{
  ExpectRaceExposed([] { return Rotates(Omit::BarrierAfterWrite); });
  ExpectRaceExposed([] { return Rotates(Omit::BarrierAfterRead); });
  EXPECT_EQ(CountFailingSeeds([] { return Rotates(Omit::Nothing); }), 0);
}

__global__ void
SumInLockstep(unsigned * sum, bool syncwarp)
{
  auto * partial = static_cast<unsigned *>(DynamicSharedMemory());
  partial[threadIdx.x] = 1;
  for (unsigned step = warpSize / 2; step > 0; step /= 2)
  {
    if (syncwarp)
    {
      __syncwarp();
    }
    if (threadIdx.x < step)
    {
      partial[threadIdx.x] += partial[threadIdx.x + step];
    }
  }
  if (threadIdx.x == 0)
  {
    sum[blockIdx.x] = partial[0];
  }
}

bool
SumsAWarp(bool syncwarp)
{
  const DeviceArray<unsigned> sum(3);
  EXPECT_CUDA(Launch({ 3, warpSize, warpSize * sizeof(int) }, SumInLockstep, sum.Data(), syncwarp));
  return sum.Read() == std::vector<unsigned>(3, warpSize);
}

TEST_F(PlantedRace, MissingSyncwarp)
{
  ExpectRaceExposed([] { return SumsAWarp(false); });
  EXPECT_EQ(CountFailingSeeds([] { return SumsAWarp(true); }), 0);
}

__device__ unsigned
Root(const unsigned * parent, unsigned node)
{
  for (unsigned next = 0; (next = __atomic_load_n(&parent[node], __ATOMIC_RELAXED)) != node;)
  {
    node = next;
  }
  return node;
}

/** Every thread joins its own node to `hub`, the largest. */
__global__ void
JoinToHub(unsigned * parent, unsigned hub, bool retry)
{
  for (;;)
  {
    const unsigned a = Root(parent, threadIdx.x);
    const unsigned b = Root(parent, hub);
    const unsigned larger = a > b ? a : b;
    if (a == b || atomicCAS(&parent[larger], larger, a + b - larger) == larger || !retry)
    {
      return;
    }
  }
}

bool
JoinsAll(bool retry)
{
  const unsigned        hub = Threads;
  std::vector<unsigned> nodes(hub + 1);
  std::iota(nodes.begin(), nodes.end(), 0U);
  const DeviceArray<unsigned> parent(nodes);
  EXPECT_CUDA(Launch({ 1, Threads }, JoinToHub, parent.Data(), hub, retry));
  nodes = parent.Read();
  for (unsigned node = 0; node <= hub; ++node)
  {
    if (Root(nodes.data(), node) != 0)
    {
      return false;
    }
  }
  return true;
}

TEST_F(PlantedRace, UnionFindWithoutRetry)
{
  EXPECT_EQ(CountFailingSeeds([] { return JoinsAll(false); }), Seeds);
  EXPECT_EQ(CountFailingSeeds([] { return JoinsAll(true); }), 0);
}

#ifndef __SANITIZE_THREAD__
__global__ void
CountBlocks(int * count, bool atomic)
{
  if (atomic)
  {
    atomicAdd(count, 1);
  }
  else
  {
    const int before = *count;
    __threadfence_block();
    atomicExch(count, before + 1);
  }
}

// With one thread to a block, only the interleaving of blocks can lose an update.
TEST_F(PlantedRace, LostUpdateBetweenBlocks)
{
  constexpr int Blocks = 1000;
  const auto    counts = [](bool atomic) {
    const DeviceArray<int> count(1, 0);
    EXPECT_CUDA(Launch({ Blocks, 1 }, CountBlocks, count.Data(), atomic));
    return count.Read()[0] == Blocks;
  };
  EXPECT_EQ(CountFailingSeeds([&] { return counts(false); }), Seeds);
  EXPECT_EQ(CountFailingSeeds([&] { return counts(true); }), 0);
}
#endif

__global__ void
Chain(unsigned * links, unsigned first)
{
  links[first + blockIdx.x + 1] = links[first + blockIdx.x] + 1;
}

TEST_F(PlantedRace, BlocksAssumedToRunInOrder)
{
  constexpr unsigned Links = 101;
  const auto         chains = [](unsigned blocks) {
    const DeviceArray<unsigned> links(Links + 1, 0U);
    for (unsigned first = 0; first < Links; first += blocks)
    {
      EXPECT_CUDA(Launch({ blocks, 1 }, Chain, links.Data(), first));
    }
    return links.Read().back() == Links;
  };
  ExpectRaceExposed([&] { return chains(Links); });
  EXPECT_EQ(CountFailingSeeds([&] { return chains(1); }), 0);
}

#ifdef __SANITIZE_THREAD__
__global__ void
CountThreads(int * out, bool atomic)
{
  __shared__ int count;
  if (threadIdx.x == 0)
  {
    count = 0;
  }
  __syncthreads();
  if (atomic)
  {
    atomicAdd(&count, 1);
  }
  else
  {
    ++count;
  }
  __syncthreads();
  if (threadIdx.x == 0)
  {
    out[blockIdx.x] = count;
  }
}

TEST_F(PlantedRace, PlainIncrementOfSharedMemory)
{
  const auto counts = [](bool atomic) {
    const DeviceArray<int> out(4);
    EXPECT_CUDA(Launch({ 4, Threads }, CountThreads, out.Data(), atomic));
    return out.Read() == std::vector<int>(4, Threads);
  };
  ExpectRaceExposed([&] { return counts(false); });
  EXPECT_TRUE(counts(true));
}
#endif

} // namespace
} // namespace cudaseg::emulator::test
