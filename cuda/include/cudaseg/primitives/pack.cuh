// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/launch.cuh"

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace cudaseg
{
/** The widest access that a GPU thread can make. */
inline constexpr int PackBytes = 16;

/** Neighbouring values that a thread reads or writes in one access. Their address must be a multiple of their size. */
template <typename T, int VCount>
struct Pack
{
  static constexpr size_t Bytes = sizeof(T) * VCount;
  using Word =
    std::conditional_t<Bytes == 16,
                       uint4,
                       std::conditional_t<Bytes == 8, uint2, std::conditional_t<Bytes == 4, uint32_t, uint16_t>>>;
  static_assert(sizeof(Word) == Bytes);

  CUDASEG_HD static bool
  IsAligned(const T * at)
  {
    return reinterpret_cast<uintptr_t>(at) % Bytes == 0;
  }

  CUDASEG_HD void
  Load(const T * from)
  {
    const Word word = *reinterpret_cast<const Word *>(from);
    memcpy(values, &word, Bytes);
  }

  CUDASEG_HD void
  Store(T * to) const
  {
    Word word;
    memcpy(&word, values, Bytes);
    *reinterpret_cast<Word *>(to) = word;
  }

  T values[VCount];
};
} // namespace cudaseg

/** Unrolls the next loop on the GPU, so that the arrays that it indexes stay in registers. */
#ifdef __CUDA_ARCH__
#  define CUDASEG_UNROLL _Pragma("unroll")
#else
#  define CUDASEG_UNROLL
#endif
