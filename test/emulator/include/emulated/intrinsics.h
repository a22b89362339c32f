// SPDX-License-Identifier: Apache-2.0
#pragma once

// Device functions that involve no other thread.

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA chose these names.
inline int
__popc(unsigned x)
{
  return __builtin_popcount(x);
}

inline int
__popcll(unsigned long long x)
{
  return __builtin_popcountll(x);
}

inline int
__ffs(int x)
{
  return __builtin_ffs(x);
}

inline int
__ffsll(long long x)
{
  return __builtin_ffsll(x);
}

inline int
__clz(int x)
{
  return x == 0 ? 32 : __builtin_clz(static_cast<unsigned>(x));
}

inline int
__clzll(long long x)
{
  return x == 0 ? 64 : __builtin_clzll(static_cast<unsigned long long>(x));
}

inline unsigned
__umulhi(unsigned x, unsigned y)
{
  return static_cast<unsigned>((static_cast<unsigned long long>(x) * y) >> 32);
}

inline int
__float_as_int(float x)
{
  return __builtin_bit_cast(int, x);
}

inline unsigned
__float_as_uint(float x)
{
  return __builtin_bit_cast(unsigned, x);
}

inline float
__int_as_float(int x)
{
  return __builtin_bit_cast(float, x);
}

inline float
__uint_as_float(unsigned x)
{
  return __builtin_bit_cast(float, x);
}

inline long long
__double_as_longlong(double x)
{
  return __builtin_bit_cast(long long, x);
}

inline double
__longlong_as_double(long long x)
{
  return __builtin_bit_cast(double, x);
}

template <typename T>
T
__ldg(const T * address)
{
  return *address;
}
// NOLINTEND(bugprone-reserved-identifier)
