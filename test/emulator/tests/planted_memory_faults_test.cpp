// SPDX-License-Identifier: Apache-2.0

// Wrong uses of memory, each beside its correction.

#include "support.h"

#include <sys/mman.h>

#include <cstring>
#include <memory>

namespace cudaseg::emulator::test
{
namespace
{

using PlantedMemoryFault = EmulatorTest;

int
ReadOnHost(const volatile int * pointer)
{
  return *pointer;
}

TEST_F(PlantedMemoryFault, HostReadsDeviceMemory)
{
  const DeviceArray<int> value(1);
  EXPECT_CUDA(LaunchAndWait({ 1, 1 }, Store, value.Data(), 7));
  EXPECT_DEATH(ReadOnHost(value.Data()), "host code touched device memory");
  EXPECT_EQ(value.Read()[0], 7);
}

TEST_F(PlantedMemoryFault, HostReadsDeviceMemoryAfterItsScope)
{
  const DeviceArray<int> value(1, 7);
  {
    const DeviceScope scope(nullptr);
    EXPECT_EQ(ReadOnHost(value.Data()), 7);
  }
  EXPECT_DEATH(ReadOnHost(value.Data()), "host code touched device memory");
}

TEST(PlantedMemoryFaultWithoutKeys, HostReadsDeviceMemory)
{
  GTEST_FLAG_SET(death_test_style, "threadsafe"); // A new process, in which the emulator has not started.
  const auto launchAndRead = [] {
    while (pkey_alloc(0, 0) >= 0)
    {
    }
    const DeviceArray<int> value(1);
    EXPECT_CUDA(LaunchAndWait({ 1, 1 }, Store, value.Data(), 7));
    std::fprintf(stderr, "stored %d\n", DeviceArray<int>(value.Read()).Read()[0]);
    ReadOnHost(value.Data());
  };
  EXPECT_DEATH(launchAndRead(), "stored 7\n.*host code touched device memory");
}

TEST_F(PlantedMemoryFault, KernelUsesFreedMemory)
{
  int * value = nullptr;
  EXPECT_CUDA(cudaMalloc(&value, sizeof(int)));
  EXPECT_CUDA(Launch({ 1, 1 }, Store, value, 7));
  EXPECT_CUDA(cudaFree(value)); // It waits for the kernel.
  const DeviceArray<int> successor(1);
  EXPECT_DEATH(LaunchAndWait({ 1, 1 }, Store, value, 7), "use of freed");
  ExpectReport(cudaErrorInvalidValue, "not a live device allocation", [&] { return cudaFree(value); });
}

TEST_F(PlantedMemoryFault, WriteBeyondAWholeNumberOfAlignmentUnits)
{
  const DeviceArray<int> values(64);
  EXPECT_DEATH(LaunchAndWait({ 1, 1 }, Store, values.Data() + 64, 7), "access outside an allocation");
  EXPECT_CUDA(LaunchAndWait({ 1, 1 }, Store, values.Data() + 63, 7));
}

TEST_F(PlantedMemoryFault, WriteJustOutsideAnAllocation)
{
  const auto writeAt = [](int index) {
    int * values = nullptr;
    EXPECT_CUDA(cudaMalloc(&values, 5 * sizeof(int)));
    EXPECT_CUDA(Launch({ 1, 1 }, Store, values + index, 7));
    return cudaFree(values);
  };
  for (const int index : { -1, 5 })
  {
#ifdef __SANITIZE_ADDRESS__
    EXPECT_DEATH(writeAt(index), "AddressSanitizer: use-after-poison");
#else
    ExpectReport(cudaErrorIllegalAddress, "wrote outside an allocation of 20 bytes", [&] { return writeAt(index); });
    Reset();
#endif
  }
  EXPECT_CUDA(writeAt(0));
  EXPECT_CUDA(writeAt(4));
}

#ifdef __SANITIZE_ADDRESS__
TEST_F(PlantedMemoryFault, ReadJustOutsideAnAllocation)
{
  const DeviceArray<int> values(5, 0);
  EXPECT_DEATH(LaunchAndWait({ 1, 1 }, Assign, values.Data(), values.Data() + 5), "AddressSanitizer: use-after-poison");
  EXPECT_CUDA(LaunchAndWait({ 1, 1 }, Assign, values.Data(), values.Data() + 4));
}

__global__ void
WriteShared(bool dynamic)
{
  __shared__ int tile[32];
  int * volatile target = dynamic ? static_cast<int *>(DynamicSharedMemory()) : tile; // Hides the bounds from UBSan.
  target[threadIdx.x] = 1;
}

TEST_F(PlantedMemoryFault, OverrunOfSharedMemory)
{
  EXPECT_DEATH(LaunchAndWait({ 1, 33 }, WriteShared, false), "AddressSanitizer: global-buffer-overflow");
  EXPECT_DEATH(LaunchAndWait({ 1, 33, 32 * sizeof(int) }, WriteShared, true), "AddressSanitizer: heap-buffer-overflow");
  EXPECT_CUDA(LaunchAndWait({ 1, 32 }, WriteShared, false));
  EXPECT_CUDA(LaunchAndWait({ 1, 32, 32 * sizeof(int) }, WriteShared, true));
}
#endif

__global__ void
Count(unsigned * count)
{
  atomicAdd(count, 1U);
}

TEST_F(PlantedMemoryFault, UninitialisedDeviceMemory)
{
  const auto counts = [](bool clear) {
    const DeviceArray<unsigned> count(1);
    EXPECT_CUDA(cudaMemset(count.Data(), 0, clear ? sizeof(unsigned) : 0));
    EXPECT_CUDA(Launch({ 1, 8 }, Count, count.Data()));
    return count.Read()[0] == 8;
  };
  EXPECT_EQ(CountFailingSeeds([&] { return counts(false); }), Seeds);
  EXPECT_EQ(CountFailingSeeds([&] { return counts(true); }), 0);
}

template <typename T>
__device__ T *
StaticCounter()
{
  __shared__ T counter;
  return &counter;
}

/** Leaves the counter at zero, which would suit the next block if shared memory were merely static. */
__global__ void
CountInShared(unsigned * out, bool dynamic, bool clear)
{
  auto * counter = dynamic ? static_cast<unsigned *>(DynamicSharedMemory()) : StaticCounter<unsigned>();
  if (clear && threadIdx.x == 0)
  {
    *counter = 0;
  }
  __syncthreads();
  atomicAdd(counter, 1U);
  __syncthreads();
  if (threadIdx.x == 0)
  {
    out[blockIdx.x] = atomicExch(counter, 0U);
  }
}

TEST_F(PlantedMemoryFault, UninitialisedSharedMemory)
{
  for (const bool dynamic : { false, true })
  {
    for (const bool clear : { true, false })
    {
      const DeviceArray<unsigned> out(16);
      EXPECT_CUDA(Launch({ 16, 32, sizeof(unsigned) }, CountInShared, out.Data(), dynamic, clear));
      for (const unsigned count : out.Read())
      {
        EXPECT_EQ(count == 32, clear) << "dynamic: " << dynamic;
      }
    }
  }
}

struct Copier
{
  char        m_Tag;
  int *       m_Target;
  const int * m_Source;

  __device__ void
  operator()() const
  {
    *m_Target = *m_Source;
  }
};

template <typename Functor>
__global__ void
Apply(Functor functor)
{
  functor();
}

TEST_F(PlantedMemoryFault, HostPointerAsArgument)
{
  static int             global = 0;
  int                    local = 0;
  const auto             heap = std::make_unique<int>(0);
  const DeviceArray<int> device(2, 7);
  for (int * host : { &global, &local, heap.get() })
  {
    ExpectReport(cudaErrorIllegalAddress, "argument 2 holds a host pointer at byte 0", [&] {
      return Launch({ 1, 1 }, Assign, device.Data(), host);
    });
    ExpectReport(cudaErrorIllegalAddress, "argument 1 holds a host pointer at byte 16", [&] {
      return Launch({ 1, 1 }, Apply<Copier>, Copier{ 0, device.Data(), host });
    });
  }
  EXPECT_CUDA(LaunchAndWait({ 1, 1 }, Apply<Copier>, Copier{ 0, device.Data(), device.Data() + 1 }));
}

TEST_F(PlantedMemoryFault, LambdaCapturesByReference)
{
  const DeviceArray<int> device(1);
  int *                  target = device.Data();
  const auto             byReference = [&target] { *target = 7; };
  const auto             byValue = [target] { *target = 7; };
  ExpectReport(cudaErrorIllegalAddress, "host pointer", [&] {
    return Launch({ 1, 1 }, Apply<decltype(byReference)>, byReference);
  });
  EXPECT_CUDA(Launch({ 1, 1 }, Apply<decltype(byValue)>, byValue));
  EXPECT_EQ(device.Read()[0], 7);
}

struct Innocent
{
  unsigned char m_BeforePadding;
  int *         m_End;
  int *         m_Pinned;
  int *         m_Null;
  std::size_t   m_Sizes[3];
  double        m_Weight;

  __device__ void
  operator()() const
  {
    m_End[-1] = *m_Pinned;
  }
};

TEST_F(PlantedMemoryFault, NoAlarmForWhatOnlyResemblesAHostPointer)
{
  const DeviceArray<int> device(1024);
  int *                  pinned = nullptr;
  ASSERT_EQ(cudaMallocHost(&pinned, sizeof(int)), cudaSuccess);
  *pinned = 7;

  Innocent     functor{ 0, device.Data() + 1024, pinned, nullptr, { 1ULL << 32, 1ULL << 46, ~0ULL }, 0.1 };
  const void * host = &functor;
  std::memcpy(static_cast<void *>(&functor), static_cast<const void *>(&host), sizeof(host)); // Dirties the padding.
  EXPECT_CUDA(Launch({ 1, 1 }, Apply<Innocent>, functor));
  EXPECT_EQ(device.Read().back(), 7);
  EXPECT_CUDA(cudaFreeHost(pinned));
}

TEST_F(PlantedMemoryFault, MemoryOrStreamOfAnotherDevice)
{
  SetDeviceCount(2);
  const DeviceArray<int> first(1);
  const TestStream       firstStream;
  EXPECT_CUDA(cudaSetDevice(1));
  const DeviceArray<int> second(1);
  ExpectReport(cudaErrorIllegalAddress, "another device", [&] { return Launch({ 1, 1 }, Store, first.Data(), 7); });
  EXPECT_EQ(Launch({ 1, 1, 0, firstStream }, Store, second.Data(), 7), cudaErrorInvalidResourceHandle);
  EXPECT_THROW(DeviceScope{ firstStream }, std::invalid_argument);
  EXPECT_CUDA(LaunchAndWait({ 1, 1 }, Store, second.Data(), 7));
}

TEST_F(PlantedMemoryFault, BadCopies)
{
  const DeviceArray<char> device(8);
  char *                  data = device.Data();
  char                    host[16] = {};
  ExpectReport(cudaErrorInvalidValue, "outside", [&] { return cudaMemcpy(data, host, 9, cudaMemcpyHostToDevice); });
  ExpectReport(cudaErrorInvalidValue, "outside", [&] { return cudaMemset(data + 1, 0, 8); });
  ExpectReport(cudaErrorInvalidValue, "kind", [&] { return cudaMemcpy(data, host, 8, cudaMemcpyDeviceToHost); });
  ExpectReport(cudaErrorInvalidValue, "overlap", [&] { return cudaMemcpy(data, data + 3, 4, cudaMemcpyDefault); });
  EXPECT_CUDA(cudaMemcpy(data, host, 8, cudaMemcpyHostToDevice));
  EXPECT_CUDA(cudaMemset(data + 5, 1, 3));
  EXPECT_CUDA(cudaMemcpy(data, data + 4, 4, cudaMemcpyDefault));
  EXPECT_EQ(device.Read(), (std::vector<char>{ 0, 1, 1, 1, 0, 1, 1, 1 }));
}

} // namespace
} // namespace cudaseg::emulator::test
