// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace cudaseg
{
/** Relaxed atomic operations; those that modify return the old value. A rule that uses them is a template over the
 * executor. atomic.cuh has the GPU's. */
template <typename TExecutor>
struct Atomic;

template <>
struct Atomic<Cpu>
{
  template <typename T>
  static T
  Load(const T * at)
  {
    return __atomic_load_n(at, __ATOMIC_RELAXED);
  }

  template <typename T>
  static void
  Store(T * at, T value)
  {
    __atomic_store_n(at, value, __ATOMIC_RELAXED);
  }

  template <typename T>
  static T
  Add(T * at, T value)
  {
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
  }

  template <typename T>
  static T
  CompareAndSwap(T * at, T expected, T desired)
  {
    __atomic_compare_exchange_n(at, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
  }

  template <typename T>
  static T
  Min(T * at, T value)
  {
    T old = Load(at);
    while (value < old && !__atomic_compare_exchange_n(at, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    {
    }
    return old;
  }

  template <typename T>
  static T
  Exchange(T * at, T value)
  {
    return __atomic_exchange_n(at, value, __ATOMIC_RELAXED);
  }

  static uint8_t
  Or(uint8_t * at, uint8_t bits)
  {
    return __atomic_fetch_or(at, bits, __ATOMIC_RELAXED);
  }

  static void
  SetBits(uint32_t * at, uint32_t bits) // NOLINT(readability-non-const-parameter)
  {
    __atomic_fetch_or(at, bits, __ATOMIC_RELAXED);
  }

  /** For a byte whose only writer is the caller, while others may modify its neighbours. */
  static void
  ClearBits(uint8_t * at, uint8_t bits)
  {
    Store(at, static_cast<uint8_t>(Load(at) & ~bits));
  }
};

/** In place of an executor, for a thread whose sets no other thread touches. */
struct Alone;

template <>
struct Atomic<Alone>
{
  template <typename T>
  static T
  Load(const T * at)
  {
    return *at;
  }

  template <typename T>
  static T
  Add(T * at, T value)
  {
    return std::exchange(*at, *at + value);
  }

  template <typename T>
  static T
  CompareAndSwap(T * at, T expected, T desired)
  {
    return std::exchange(*at, *at == expected ? desired : *at);
  }

  template <typename T>
  static T
  Min(T * at, T value)
  {
    return std::exchange(*at, std::min(*at, value));
  }
};
} // namespace cudaseg
