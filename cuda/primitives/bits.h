// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <cstdint>

namespace cudaseg
{
CUDASEG_HD inline int
CountBits(uint32_t bits)
{
#if defined(__CUDA_ARCH__)
  return __popc(bits);
#elif defined(__x86_64__) && !defined(__POPCNT__)
  // Baseline x86 has no instruction for it, and the builtin would call into libgcc.
  bits -= (bits >> 1) & 0x55555555U;
  bits = (bits & 0x33333333U) + ((bits >> 2) & 0x33333333U);
  return static_cast<int>((((bits + (bits >> 4)) & 0x0f0f0f0fU) * 0x01010101U) >> 24);
#else
  return __builtin_popcount(bits);
#endif
}

/** The position of the lowest set bit. There must be one. */
CUDASEG_HD inline int
LowestBit(uint32_t bits)
{
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

/** A mask of the bits 0 .. last. */
CUDASEG_HD constexpr uint32_t
BitsThrough(int last)
{
  return 0xffffffffU >> (31 - last);
}
} // namespace cudaseg
