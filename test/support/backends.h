// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/error.h"
#include "cudaseg/runtime/instruction_set.h"
#include "cudaseg/runtime/pixels.h"

#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <vector>

/** One typed suite serves every back end. Its Cuda cases run on the emulator or on a GPU, as the program is linked.
 * Suites whose names start with "Cpu" are left out of the emulated program. */
#define CUDASEG_BACKEND_SUITE(Name)                                                                                    \
  template <typename TBackend>                                                                                         \
  using Name = ::cudaseg::test::BackendTest<TBackend>;                                                                 \
  TYPED_TEST_SUITE(Name, ::cudaseg::test::Backends, ::cudaseg::test::BackendNames)

namespace cudaseg::test
{
struct OnCpu
{
  static constexpr Backend value = Backend::Cpu;
};

struct OnCuda
{
  static constexpr Backend value = Backend::Cuda;
};

using Backends = testing::Types<OnCpu, OnCuda>;

struct BackendNames
{
  template <typename TBackend>
  static std::string
  GetName(int)
  {
    return TBackend::value == Backend::Cpu ? "Cpu" : "Cuda";
  }
};

template <typename TBackend>
class BackendTest : public testing::Test
{
protected:
  void
  SetUp() override
  {
    if (TBackend::value == Backend::Cuda && GetCudaStatus().devices.empty())
    {
      GTEST_SKIP() << GetCudaStatus().unavailableReason;
    }
  }
};

inline ContextOptions
On(Backend backend, int threads = 2)
{
  return { backend, threads, -1, {}, nullptr };
}

template <typename T>
std::vector<T>
ToVector(Context & context, const Buffer<T> & buffer)
{
  std::vector<T> values(buffer.Count());
  context.CopyOut(values.data(), buffer.Data(), buffer.Bytes());
  return values;
}

/** Calls `function` with a value of each type on the list. */
template <typename... T, typename TFunction>
void
ForEachType(TypeList<T...>, const TFunction & function)
{
  const auto call = [&](auto value) {
    const ElementType type = ElementType::Of<decltype(value)>();
    SCOPED_TRACE((type.isFloat ? "float" : type.isSigned ? "int" : "uint") + std::to_string(8 * type.bytes));
    function(value);
  };
  (call(T{}), ...);
}

/** Calls `function(options)` for 1, 2 and 7 threads under each instruction set. */
template <typename TFunction>
void
ForEachCpuSetUp(const TFunction & function)
{
  for (const std::string & name : InstructionSets())
  {
    SetInstructionSet(name);
    for (const int threads : { 1, 2, 7 })
    {
      SCOPED_TRACE(name + ", " + std::to_string(threads) + " threads");
      function(On(Backend::Cpu, threads));
    }
  }
  SetInstructionSet("");
}

template <typename T>
testing::AssertionResult
SameBytes(const std::vector<T> & actual, const std::vector<T> & expected)
{
  if (actual.size() != expected.size())
  {
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  for (size_t i = 0; i < actual.size(); ++i)
  {
    if (std::memcmp(&actual[i], &expected[i], sizeof(T)) != 0) // NOLINT(bugprone-suspicious-memory-comparison)
    {
      return testing::AssertionFailure() << "value " << i << " is " << +actual[i] << ", not " << +expected[i];
    }
  }
  return testing::AssertionSuccess();
}

/** Succeeds if `function` throws an Error of the kind whose message has `text` in it. */
template <typename TFunction>
testing::AssertionResult
Fails(ErrorKind kind, const std::string & text, const TFunction & function)
{
  try
  {
    function();
  }
  catch (const Error & error)
  {
    const std::string message = error.what();
    return error.Kind() == kind && message.find(text) != std::string::npos && message.find('\n') == std::string::npos
             ? testing::AssertionSuccess()
             : testing::AssertionFailure() << "another error: " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}
} // namespace cudaseg::test
