// SPDX-License-Identifier: Apache-2.0
#pragma once

// cudaLaunchKernelEx: captures a kernel and its arguments for later.

#include "runtime_api.h"
#include "vector_types.h"

#include <cstddef>
#include <type_traits>

struct cudaLaunchAttribute;

struct cudaLaunchConfig_t
{
  dim3                  gridDim;
  dim3                  blockDim;
  std::size_t           dynamicSmemBytes;
  cudaStream_t          stream;
  cudaLaunchAttribute * attrs;
  unsigned              numAttrs;
};

namespace cudaseg::emulator::detail
{

class ArgumentInspector
{
public:
  /** Sees each argument in turn. `bytes` is null if the type cannot hold a pointer. */
  virtual void
  Inspect(const void * bytes, std::size_t size) = 0;

protected:
  ~ArgumentInspector() = default;
};

class KernelCall
{
public:
  virtual ~KernelCall() = default;

  virtual void
  RunThread() const noexcept = 0;

  virtual void
  ShowArguments(ArgumentInspector & inspector) const = 0;
};

/** Takes ownership of `call`. (A std::unique_ptr would cost every .cu file the parsing of <memory>.) */
cudaError_t
Launch(const cudaLaunchConfig_t * config, KernelCall * call);

template <typename T>
void
ShowArgument(ArgumentInspector & inspector, const T & argument)
{
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || alignof(T) < alignof(void *))
  {
    inspector.Inspect(nullptr, sizeof(T)); // NOLINT(bugprone-sizeof-expression)
  }
  else
  {
    // Padding holds whatever was on the stack, which is often a host pointer.
    T copy = argument;
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&copy);
#endif
    inspector.Inspect(static_cast<const void *>(&copy), sizeof(T)); // NOLINT(bugprone-sizeof-expression)
  }
}

/** `Arguments` is a closure that applies a function to the captured arguments. */
template <typename Kernel, typename Arguments>
class BoundKernel final : public KernelCall
{
public:
  BoundKernel(Kernel kernel, const Arguments & arguments)
    : m_Kernel(kernel)
    , m_Arguments(arguments)
  {}

  void
  RunThread() const noexcept override
  {
    m_Arguments(m_Kernel);
  }

  void
  ShowArguments(ArgumentInspector & inspector) const override
  {
    m_Arguments([&](const auto &... argument) { (ShowArgument(inspector, argument), ...); });
  }

private:
  Kernel    m_Kernel;
  Arguments m_Arguments;
};

template <typename... Params>
struct Binder
{
  static KernelCall *
  Bind(void (*kernel)(Params...), const Params &... argument)
  {
    const auto arguments = [argument...](const auto & function) { function(argument...); };
    return new BoundKernel<decltype(kernel), decltype(arguments)>(kernel, arguments);
  }
};

} // namespace cudaseg::emulator::detail

template <typename... Params, typename... Args>
cudaError_t
cudaLaunchKernelEx(const cudaLaunchConfig_t * config, void (*kernel)(Params...), Args &&... arguments)
{
  static_assert(!(std::is_reference_v<Params> || ...), "A kernel takes its arguments by value");
  using namespace cudaseg::emulator::detail;
  return Launch(config, Binder<Params...>::Bind(kernel, static_cast<Args &&>(arguments)...));
}
