// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#define EXPECT_CUDA(call) EXPECT_EQ(call, cudaSuccess)

namespace cudaseg::emulator::test
{

/** Gives each test default settings, whatever the environment says, and checks that it frees what it allocates. */
class EmulatorTest : public testing::Test
{
protected:
  void
  SetUp() override
  {
    GTEST_FLAG_SET(death_test_style, "threadsafe"); // A forked child could not use CUDA.
    for (const char * name : { "CUDASEG_EMULATOR_SEED", "CUDASEG_EMULATOR_DEVICES", "CUDASEG_EMULATOR_MEMORY" })
    {
      unsetenv(name);
    }
    Reset();
  }

  void
  TearDown() override
  {
    EXPECT_EQ(LiveDeviceBytes() + LivePinnedBytes(), 0U);
  }
};

template <typename T>
class DeviceArray
{
public:
  explicit DeviceArray(std::size_t size)
    : m_Size(size)
  {
    EXPECT_CUDA(cudaMalloc(&m_Data, size * sizeof(T)));
  }

  explicit DeviceArray(const std::vector<T> & values)
    : DeviceArray(values.size())
  {
    EXPECT_CUDA(cudaMemcpy(m_Data, values.data(), m_Size * sizeof(T), cudaMemcpyHostToDevice));
    EXPECT_CUDA(cudaDeviceSynchronize());
  }

  DeviceArray(std::size_t size, T value)
    : DeviceArray(std::vector<T>(size, value))
  {}

  ~DeviceArray() { cudaFree(m_Data); }

  DeviceArray(const DeviceArray &) = delete;
  DeviceArray &
  operator=(const DeviceArray &) = delete;

  [[nodiscard]] T *
  Data() const
  {
    return m_Data;
  }

  [[nodiscard]] std::vector<T>
  Read(cudaStream_t stream = nullptr) const
  {
    std::vector<T> values(m_Size);
    EXPECT_CUDA(cudaMemcpyAsync(values.data(), m_Data, m_Size * sizeof(T), cudaMemcpyDeviceToHost, stream));
    EXPECT_CUDA(cudaStreamSynchronize(stream));
    return values;
  }

private:
  T *         m_Data = nullptr;
  std::size_t m_Size;
};

class TestStream
{
public:
  explicit TestStream(unsigned flags = cudaStreamNonBlocking)
  {
    EXPECT_CUDA(cudaStreamCreateWithFlags(&m_Stream, flags));
  }
  ~TestStream() { cudaStreamDestroy(m_Stream); }

  TestStream(const TestStream &) = delete;
  TestStream &
  operator=(const TestStream &) = delete;

  operator cudaStream_t() const { return m_Stream; }

private:
  cudaStream_t m_Stream = nullptr;
};

struct Shape
{
  dim3         m_Grid;
  dim3         m_Block;
  std::size_t  m_SharedBytes = 0;
  cudaStream_t m_Stream = nullptr;
};

template <typename... Params, typename... Args>
cudaError_t
Launch(const Shape & shape, void (*kernel)(Params...), const Args &... arguments)
{
  const cudaLaunchConfig_t config{ shape.m_Grid, shape.m_Block, shape.m_SharedBytes, shape.m_Stream, nullptr, 0 };
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <typename... Params, typename... Args>
cudaError_t
LaunchAndWait(const Shape & shape, void (*kernel)(Params...), const Args &... arguments)
{
  const cudaError_t error = Launch(shape, kernel, arguments...);
  return error != cudaSuccess ? error : cudaDeviceSynchronize();
}

/** Expects `call` to return `error` and to name its cause on stderr. */
template <typename Call>
void
ExpectReport(cudaError_t error, const char * cause, Call call)
{
  testing::internal::CaptureStderr();
  const cudaError_t actual = call();
  const std::string report = testing::internal::GetCapturedStderr();
  EXPECT_EQ(actual, error);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, report);
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "Sanitizer", report); // The capture would hide it.
}

inline constexpr int Seeds = 20;

template <typename IsRight>
int
CountFailingSeeds(IsRight isRight)
{
  int failures = 0;
  for (int seed = 1; seed <= Seeds; ++seed)
  {
    SetSeed(seed);
    failures += isRight() ? 0 : 1;
  }
  return failures;
}

inline __global__ void
Store(int * target, int value)
{
  *target = value;
}

inline __global__ void
Assign(int * target, const int * source)
{
  *target = *source;
}

} // namespace cudaseg::emulator::test
