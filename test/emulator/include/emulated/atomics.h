// SPDX-License-Identifier: Apache-2.0
#pragma once

// CUDA's atomic functions. They are overloads, not templates, so that a call which nvcc rejects (on std::uint64_t,
// which is unsigned long, for one) does not compile here either.

namespace cudaseg::emulator::detail
{

/** Lets another device thread run. Does nothing in host code. */
void
Yield();

/** Yielding first opens the window between a thread's last read and its update, where lost updates happen. */
template <typename T, typename Update>
T
Atomically(T * address, Update update)
{
  Yield();
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  T updated = update(old);
  while (!__atomic_compare_exchange(address, &old, &updated, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
  {
    updated = update(old);
  }
  return old;
}

} // namespace cudaseg::emulator::detail

// The compiler's built-ins wrap on signed overflow, as the GPU does.
#define CUDASEG_EMULATOR_BUILTIN(Name, T, builtin)                                                                     \
  inline T Name(T * address, T value)                                                                                  \
  {                                                                                                                    \
    ::cudaseg::emulator::detail::Yield();                                                                              \
    return builtin(address, value, __ATOMIC_RELAXED);                                                                  \
  }

#define CUDASEG_EMULATOR_UPDATE(Name, T, expression)                                                                   \
  inline T Name(T * address, T value)                                                                                  \
  {                                                                                                                    \
    return ::cudaseg::emulator::detail::Atomically(address, [value]([[maybe_unused]] T old) { return expression; });   \
  }

#define CUDASEG_EMULATOR_CAS(T)                                                                                        \
  inline T atomicCAS(T * address, T compare, T value)                                                                  \
  {                                                                                                                    \
    ::cudaseg::emulator::detail::Yield();                                                                              \
    __atomic_compare_exchange_n(address, &compare, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);                  \
    return compare;                                                                                                    \
  }

// clang-format off
#define CUDASEG_EMULATOR_MIN_MAX(T)                                \
  CUDASEG_EMULATOR_UPDATE(atomicMin, T, value < old ? value : old) \
  CUDASEG_EMULATOR_UPDATE(atomicMax, T, value > old ? value : old)

#define CUDASEG_EMULATOR_INTEGER(T)                            \
  CUDASEG_EMULATOR_BUILTIN(atomicAdd, T, __atomic_fetch_add)   \
  CUDASEG_EMULATOR_BUILTIN(atomicAnd, T, __atomic_fetch_and)   \
  CUDASEG_EMULATOR_BUILTIN(atomicOr, T, __atomic_fetch_or)     \
  CUDASEG_EMULATOR_BUILTIN(atomicXor, T, __atomic_fetch_xor)   \
  CUDASEG_EMULATOR_BUILTIN(atomicExch, T, __atomic_exchange_n) \
  CUDASEG_EMULATOR_MIN_MAX(T)                                  \
  CUDASEG_EMULATOR_CAS(T)
// clang-format on

CUDASEG_EMULATOR_INTEGER(int)
CUDASEG_EMULATOR_INTEGER(unsigned)
CUDASEG_EMULATOR_INTEGER(unsigned long long)
CUDASEG_EMULATOR_MIN_MAX(long long)
CUDASEG_EMULATOR_CAS(unsigned short)
CUDASEG_EMULATOR_BUILTIN(atomicSub, int, __atomic_fetch_sub)
CUDASEG_EMULATOR_BUILTIN(atomicSub, unsigned, __atomic_fetch_sub)
CUDASEG_EMULATOR_UPDATE(atomicAdd, float, old + value)
CUDASEG_EMULATOR_UPDATE(atomicAdd, double, old + value)
CUDASEG_EMULATOR_UPDATE(atomicExch, float, value)

#undef CUDASEG_EMULATOR_INTEGER
#undef CUDASEG_EMULATOR_MIN_MAX
#undef CUDASEG_EMULATOR_CAS
#undef CUDASEG_EMULATOR_UPDATE
#undef CUDASEG_EMULATOR_BUILTIN
