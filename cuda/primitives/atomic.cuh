// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"
#include "cudaseg/runtime/launch.cuh"

#include <type_traits>

// Rules are compiled for the host as well, where nvcc has no device atomics and never runs these.
#ifndef __CUDA_ARCH__
#  define CUDASEG_DEVICE_ATOMIC(call) 0
#else
#  define CUDASEG_DEVICE_ATOMIC(call) call
#endif

namespace cudaseg
{
template <>
struct Atomic<Gpu>
{
  template <typename T>
  CUDASEG_HD static T
  Load(const T * at)
  {
    return *static_cast<const volatile T *>(at);
  }

  template <typename T>
  CUDASEG_HD static void
  Store(T * at, T value)
  {
    *static_cast<volatile T *>(at) = value;
  }

  template <typename T>
  CUDASEG_HD static T
  Add(T * at, T value)
  {
    return CUDASEG_DEVICE_ATOMIC(atomicAdd(Native(at), Word<T>{ value }));
  }

  template <typename T>
  CUDASEG_HD static T
  CompareAndSwap(T * at, T expected, T desired)
  {
    return CUDASEG_DEVICE_ATOMIC(atomicCAS(Native(at), Word<T>{ expected }, Word<T>{ desired }));
  }

  template <typename T>
  CUDASEG_HD static T
  Min(T * at, T value)
  {
    return CUDASEG_DEVICE_ATOMIC(atomicMin(Native(at), Word<T>{ value }));
  }

  template <typename T>
  CUDASEG_HD static T
  Exchange(T * at, T value)
  {
    return CUDASEG_DEVICE_ATOMIC(atomicExch(Native(at), Word<T>{ value }));
  }

  CUDASEG_HD static void
  SetBits([[maybe_unused]] uint32_t * at, [[maybe_unused]] uint32_t bits)
  {
    static_cast<void>(CUDASEG_DEVICE_ATOMIC(atomicOr(at, bits)));
  }

  /** There are no byte atomics, so these two work on the word around the byte, which must all be allocated. */
  CUDASEG_HD static uint8_t
  Or(uint8_t * at, uint8_t bits)
  {
    return static_cast<uint8_t>(
      CUDASEG_DEVICE_ATOMIC(atomicOr(WordAround(at), unsigned{ bits } << Shift(at)) >> Shift(at)));
  }

  CUDASEG_HD static void
  ClearBits(uint8_t * at, uint8_t bits)
  {
    static_cast<void>(CUDASEG_DEVICE_ATOMIC(atomicAnd(WordAround(at), ~(unsigned{ bits } << Shift(at)))));
  }

private:
  template <typename T>
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

  template <typename T>
  CUDASEG_HD static Word<T> *
  Native(T * at)
  {
    static_assert(std::is_unsigned_v<T> && sizeof(T) >= 4);
    return reinterpret_cast<Word<T> *>(at);
  }

  CUDASEG_HD static unsigned
  Shift(const uint8_t * at)
  {
    return 8 * (reinterpret_cast<uintptr_t>(at) % 4);
  }
  CUDASEG_HD static unsigned *
  WordAround(uint8_t * at)
  {
    return reinterpret_cast<unsigned *>(at - Shift(at) / 8);
  }
};
} // namespace cudaseg

#undef CUDASEG_DEVICE_ATOMIC
