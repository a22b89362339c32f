// SPDX-License-Identifier: Apache-2.0
#pragma once

// CUDA's vector types. They keep their alignment, so that UBSan reports the vector loads that would fault on a GPU.

#define CUDASEG_EMULATOR_VECTORS(Name, T)                                                                              \
  struct alignas(2 * sizeof(T)) Name##2                                                                                \
  {                                                                                                                    \
    T x, y;                                                                                                            \
  };                                                                                                                   \
  struct Name##3                                                                                                       \
  {                                                                                                                    \
    T x, y, z;                                                                                                         \
  };                                                                                                                   \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Name##4                                                           \
  {                                                                                                                    \
    T x, y, z, w;                                                                                                      \
  };                                                                                                                   \
  constexpr Name##2 make_##Name##2(T x, T y)                                                                           \
  {                                                                                                                    \
    return { x, y };                                                                                                   \
  }                                                                                                                    \
  constexpr Name##3 make_##Name##3(T x, T y, T z)                                                                      \
  {                                                                                                                    \
    return { x, y, z };                                                                                                \
  }                                                                                                                    \
  constexpr Name##4 make_##Name##4(T x, T y, T z, T w)                                                                 \
  {                                                                                                                    \
    return { x, y, z, w };                                                                                             \
  }                                                                                                                    \
  static_assert(sizeof(Name##4) == 4 * sizeof(T))

CUDASEG_EMULATOR_VECTORS(char, signed char);
CUDASEG_EMULATOR_VECTORS(uchar, unsigned char);
CUDASEG_EMULATOR_VECTORS(short, short);
CUDASEG_EMULATOR_VECTORS(ushort, unsigned short);
CUDASEG_EMULATOR_VECTORS(int, int);
CUDASEG_EMULATOR_VECTORS(uint, unsigned);
CUDASEG_EMULATOR_VECTORS(longlong, long long);
CUDASEG_EMULATOR_VECTORS(ulonglong, unsigned long long);
CUDASEG_EMULATOR_VECTORS(float, float);
CUDASEG_EMULATOR_VECTORS(double, double);

#undef CUDASEG_EMULATOR_VECTORS

struct dim3
{
  unsigned x, y, z;

  constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1)
    : x(vx)
    , y(vy)
    , z(vz)
  {}
  constexpr dim3(uint3 v)
    : x(v.x)
    , y(v.y)
    , z(v.z)
  {}
  constexpr
  operator uint3() const
  {
    return { x, y, z };
  }
};
