// SPDX-License-Identifier: Apache-2.0

#include "support.h"

#include <algorithm>
#include <array>
#include <climits>

namespace cudaseg::emulator::test
{
namespace
{

using DeviceFunctions = EmulatorTest;

constexpr unsigned AllLanes = 0xffffffffU;

__device__ unsigned
RankInBlock()
{
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__global__ void __launch_bounds__(64) Visit(int * visits)
{
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  __syncthreads(); // The indices must also be right after a switch.
  ++visits[block * blockDim.x * blockDim.y * blockDim.z + RankInBlock()];
}

TEST_F(DeviceFunctions, EveryThreadRunsOnce)
{
  const auto visitsAll = [] {
    const DeviceArray<int> visits(24 * 30, 0);
    EXPECT_CUDA(Launch({ { 2, 3, 4 }, { 5, 3, 2 } }, Visit, visits.Data()));
    return visits.Read() == std::vector<int>(24 * 30, 1);
  };
  EXPECT_EQ(CountFailingSeeds(visitsAll), 0);
}

__global__ void
TakeTickets(unsigned * tickets, unsigned * next)
{
  tickets[blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(next, 1U);
}

TEST_F(DeviceFunctions, TheSeedDecidesTheOrder)
{
  const auto order = [](std::uint64_t seed) {
    SetSeed(seed);
    const DeviceArray<unsigned> tickets(256);
    const DeviceArray<unsigned> next(1, 0U);
    EXPECT_CUDA(Launch({ 4, 64 }, TakeTickets, tickets.Data(), next.Data()));
    return tickets.Read();
  };
  EXPECT_EQ(order(5), order(5));
  EXPECT_NE(order(5), order(6));
}

template <typename Function>
__global__ void
Tabulate(long long * out, Function function)
{
  out[RankInBlock()] = function(static_cast<int>(RankInBlock()));
}

/** Expects `device(rank)` in a block to give `host(rank)`. */
template <typename Device, typename Host>
void
ExpectInBlock(dim3 block, Device device, Host host)
{
  std::vector<long long> expected(block.x * block.y * block.z);
  std::generate(expected.begin(), expected.end(), [&host, rank = 0]() mutable { return host(rank++); });
  const DeviceArray<long long> out(expected.size());
  EXPECT_CUDA(Launch({ 1, block }, Tabulate<Device>, out.Data(), device));
  EXPECT_EQ(out.Read(), expected);
}

TEST_F(DeviceFunctions, Shuffles)
{
  const dim3 block(8, 4, 2);
  ExpectInBlock(block, [](int i) { return __shfl_sync(AllLanes, i, 35); }, [](int i) { return i / 32 * 32 + 3; });
  ExpectInBlock(block, [](int i) { return __shfl_sync(AllLanes, i, 1, 8); }, [](int i) { return i / 8 * 8 + 1; });
  ExpectInBlock(
    block, [](int i) { return __shfl_up_sync(AllLanes, i, 3); }, [](int i) { return i % 32 < 3 ? i : i - 3; });
  ExpectInBlock(
    block, [](int i) { return __shfl_down_sync(AllLanes, i, 3, 16); }, [](int i) { return i % 16 > 12 ? i : i + 3; });
  ExpectInBlock(block, [](int i) { return __shfl_xor_sync(AllLanes, i, 4, 4); }, [](int i) { return i & ~4; });
  ExpectInBlock(
    block,
    [](int i) { return __shfl_xor_sync(AllLanes, i * (1LL << 40), 5); },
    [](int i) { return (i ^ 5) * (1LL << 40); });
  ExpectInBlock(
    block, [](int i) { return __shfl_xor_sync(AllLanes, i + 0.5, 1) == (i ^ 1) + 0.5; }, [](int) { return 1; });
}

TEST_F(DeviceFunctions, ShuffleFromAnAbsentLaneGivesGarbage)
{
  ExpectInBlock(20, [](int) { return __shfl_down_sync(AllLanes, 0, 4) == 0; }, [](int i) { return i < 16; });
}

TEST_F(DeviceFunctions, Votes)
{
  ExpectInBlock(
    40, [](int i) { return __ballot_sync(AllLanes, i % 2); }, [](int i) { return i < 32 ? 0xaaaaaaaaU : 0xaaU; });
  ExpectInBlock(64, [](int i) { return __any_sync(AllLanes, i == 40); }, [](int i) { return i >= 32; });
  ExpectInBlock(64, [](int i) { return __all_sync(AllLanes, i != 40); }, [](int i) { return i < 32; });
  ExpectInBlock(70, [](int i) { return __syncthreads_count(i % 7); }, [](int) { return 60; });
  ExpectInBlock(70, [](int i) { return __syncthreads_or(i == 69) - __syncthreads_or(0); }, [](int) { return 1; });
  ExpectInBlock(70, [](int i) { return __syncthreads_and(2) - __syncthreads_and(i != 69); }, [](int) { return 1; });
}

TEST_F(DeviceFunctions, PartsOfAWarpVoteApart)
{
  const auto half = [](int i) { return i % 2 == 0 ? 0x55555555U : 0xaaaaaaaaU; };
  ExpectInBlock(64, [half](int i) { return __ballot_sync(half(i), 1); }, half);
}

TEST_F(DeviceFunctions, LanesThatReturnedAreNotWaitedFor)
{
  ExpectInBlock(
    32, [](int i) { return i < 4 ? __ballot_sync(AllLanes, 1) : 0; }, [](int i) { return i < 4 ? 0xf : 0; });
}

template <typename T>
__global__ void
Combine(T * cells)
{
  const auto value = static_cast<T>(threadIdx.x);
  atomicAdd(&cells[0], value);
  atomicMin(&cells[1], value + 3);
  atomicMax(&cells[2], value);
  atomicOr(&cells[3], value);
  atomicAnd(&cells[4], value | 64);
  atomicXor(&cells[5], value);
  atomicAdd(&cells[7], atomicCAS(&cells[6], T{ 9 }, T{ 1 }));
}

template <typename T>
void
ExpectCombined()
{
  const DeviceArray<T> cells({ 0, 99, 0, 0, 127, 0, 9, 0 });
  EXPECT_CUDA(Launch({ 1, 11 }, Combine<T>, cells.Data()));
  EXPECT_EQ(cells.Read(), (std::vector<T>{ 55, 3, 10, 15, 64, 11, 1, 19 }));
}

TEST_F(DeviceFunctions, IntegerAtomics)
{
  ExpectCombined<int>();
  ExpectCombined<unsigned>();
  ExpectCombined<unsigned long long>();
}

TEST_F(DeviceFunctions, AtomicsReturnTheOldValue)
{
  int narrow = INT_MIN;
  EXPECT_EQ(atomicSub(&narrow, 1), INT_MIN);
  EXPECT_EQ(atomicExch(&narrow, 0), INT_MAX);
  long long wide = 1;
  EXPECT_EQ(atomicMin(&wide, -(1LL << 40)), 1);
  EXPECT_EQ(atomicMax(&wide, 0LL), -(1LL << 40));
  float real = 0.5F;
  EXPECT_EQ(atomicAdd(&real, 1.0F), 0.5F);
  EXPECT_EQ(real, 1.5F);
}

template <typename T, typename = void>
constexpr bool HasAtomicAdd = false;
template <typename T>
constexpr bool HasAtomicAdd<T, std::void_t<decltype(atomicAdd(std::declval<T *>(), T{}))>> = true;
static_assert(HasAtomicAdd<unsigned long long> && !HasAtomicAdd<unsigned long> && !HasAtomicAdd<long long>);
static_assert(alignof(float4) == 16 && alignof(uchar4) == 4 && alignof(int2) == 8 && sizeof(uint3) == 12);

TEST_F(DeviceFunctions, BitIntrinsics)
{
  EXPECT_EQ((std::array{ __popc(0xf0f0U), __popcll(~0ULL), __ffs(0), __ffs(8), __ffsll(1LL << 40) }),
            (std::array{ 8, 64, 0, 4, 41 }));
  EXPECT_EQ((std::array{ __clz(0), __clz(1), __clz(-1), __clzll(0), __clzll(1LL << 40) }),
            (std::array{ 32, 31, 0, 64, 23 }));
  EXPECT_EQ(__umulhi(0x80000000U, 6), 3U);
  EXPECT_EQ(__float_as_uint(-1.0F), 0xbf800000U);
  EXPECT_EQ(__longlong_as_double(0x4000000000000000), 2.0);
}

/** The last block to finish adds up what the others have published behind a fence. */
__global__ void
SumInLastBlock(unsigned * partial, unsigned * finished, unsigned * sum)
{
  partial[blockIdx.x] = blockIdx.x;
  __threadfence();
  if (atomicAdd(finished, 1U) == gridDim.x - 1)
  {
    for (unsigned block = 0; block < gridDim.x; ++block)
    {
      *sum += __ldg(&partial[block]);
    }
  }
}

TEST_F(DeviceFunctions, AFencePublishesToOtherBlocks)
{
  const DeviceArray<unsigned> partial(100);
  const DeviceArray<unsigned> totals(2, 0U);
  EXPECT_CUDA(Launch({ 100, 1 }, SumInLastBlock, partial.Data(), totals.Data(), totals.Data() + 1));
  EXPECT_EQ(totals.Read(), (std::vector<unsigned>{ 100, 4950 }));
}

} // namespace

// Outside the anonymous namespace, where the symbols of `__shared__` variables are of another kind.
template <typename T>
__global__ void
ReverseFullBlocks(T * out)
{
  __shared__ T first[1024], second[1024]; // NOLINT(bugprone-dynamic-static-initializers)
  __shared__ __align__(16) T base;
  auto *                     dynamic = static_cast<T *>(DynamicSharedMemory());
  first[threadIdx.x] = second[threadIdx.x] = dynamic[threadIdx.x] = static_cast<T>(blockIdx.x + threadIdx.x);
  if (threadIdx.x == 0)
  {
    base = static_cast<T>(3 * blockIdx.x);
  }
  __syncthreads();
  const unsigned mirror = 1023 - threadIdx.x;
  out[blockIdx.x * 1024 + mirror] =
    first[mirror] + second[mirror] + dynamic[mirror] - base - static_cast<T>(3 * mirror);
}

TEST_F(DeviceFunctions, InterleavedBlocksKeepTheirOwnSharedMemory)
{
  const DeviceArray<int> out(5 * 1024);
  EXPECT_CUDA(Launch({ 5, 1024, 1024 * sizeof(int) }, ReverseFullBlocks<int>, out.Data()));
  EXPECT_EQ(out.Read(), std::vector<int>(5 * 1024, 0));
}

} // namespace cudaseg::emulator::test
