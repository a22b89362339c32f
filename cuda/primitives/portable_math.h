// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <cmath>
#include <cstdint>
#include <cstring>

/** Has a short loop unrolled, so that a loop around it can be vectorised. */
#ifdef __CUDA_ARCH__
#  define CUDASEG_UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#  define CUDASEG_UNROLLED
#else
#  define CUDASEG_UNROLLED _Pragma("GCC unroll 32")
#endif

/** Functions that give the same bits on every processor and GPU, which those of a maths library do not. They take their
 * arguments by value and have no branches, so loops over them vectorise. */
namespace cudaseg::portable
{
template <typename T>
CUDASEG_HD constexpr T
Min(T a, T b)
{
  return a < b ? a : b;
}

template <typename T>
CUDASEG_HD constexpr T
Max(T a, T b)
{
  return a > b ? a : b;
}

/** If the value is NaN, the result is `low`. */
template <typename T>
CUDASEG_HD constexpr T
Clamp(T value, T low, T high)
{
  return Min(Max(value, low), high);
}

template <typename TTo, typename TFrom>
CUDASEG_HD inline TTo
BitCast(TFrom from)
{
  static_assert(sizeof(TTo) == sizeof(TFrom));
  TTo to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

/** The natural logarithm of a positive normal number, to about 1e-7 of it. */
CUDASEG_HD inline float
Log(float x)
{
  constexpr int32_t RootOfHalf = 0x3f3504f3;
  const int32_t     above = BitCast<int32_t>(x) - RootOfHalf;
  const auto        mantissa = BitCast<float>((above & 0x7fffff) + RootOfHalf);
  const float       z = (mantissa - 1) / (mantissa + 1);
  const float       s = z * z;
  return static_cast<float>(above >> 23) * 0.69314718F + z * (2 + s * (2.0F / 3 + s * (2.0F / 5 + s * (2.0F / 7))));
}

/** e^x, to about 1e-5 of it. x is taken to be at least -80 and at most 80. */
CUDASEG_HD inline float
Exp(float x)
{
  const float twos = Clamp(x, -80.0F, 80.0F) * 1.44269504F;
  const auto  exponent = static_cast<int32_t>(twos + 127.5F);
  const float r = (twos - static_cast<float>(exponent - 127)) * 0.69314718F;
  return BitCast<float>(exponent << 23) *
         (1 + r * (1 + r * (1.0F / 2 + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)))))));
}
} // namespace cudaseg::portable
