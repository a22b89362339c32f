// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/narrow.h"
#include "cudaseg/runtime/launch.cuh"
#include "cudaseg/runtime/pixels.h"

namespace cudaseg::neighbourhood
{
/** Pixels whose type a kernel tells at run time. All threads branch alike, and one kernel serves every type. */
template <typename TVoid>
class AnyPixels
{
public:
  explicit AnyPixels(TypedPointer<TVoid> pixels)
    : m_Data(pixels.Data())
  {
    pixels.Visit(PixelTypes{}, [this](auto * typed) { m_Code = CodeOf<Pointee<decltype(typed)>>; });
  }

  /** Calls `function` with the pointer in its own type. */
  template <typename TFunction>
  __device__ auto
  Visit(const TFunction & function) const
  {
    switch (m_Code)
    {
      case CodeOf<uint8_t>:
        return function(As<uint8_t>());
      case CodeOf<int16_t>:
        return function(As<int16_t>());
      case CodeOf<uint16_t>:
        return function(As<uint16_t>());
      case CodeOf<int32_t>:
        return function(As<int32_t>());
      case CodeOf<uint32_t>:
        return function(As<uint32_t>());
      case CodeOf<float>:
        return function(As<float>());
      default:
        return function(As<double>());
    }
  }

  template <typename TValue>
  __device__ TValue
  Read(int64_t index) const
  {
    return Visit([index](auto * pixels) { return static_cast<TValue>(pixels[index]); });
  }

  __device__ void
  Write(int64_t index, double value) const
  {
    Visit([=](auto * pixels) { pixels[index] = Narrow<Pointee<decltype(pixels)>>(value); });
  }

private:
  template <typename T>
  static constexpr int64_t CodeOf = 4 * sizeof(T) + 2 * std::is_floating_point_v<T> + std::is_signed_v<T>;

  template <typename T>
  __device__ auto *
  As() const
  {
    return static_cast<typename TypedPointer<TVoid>::template Pointer<T>>(m_Data);
  }

  TVoid * m_Data;
  int64_t m_Code = 0;
};

using AnyInput = AnyPixels<const void>;
using AnyOutput = AnyPixels<void>;
} // namespace cudaseg::neighbourhood
