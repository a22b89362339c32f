// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/geometry.h"

#include <cstring>
#include <limits>

/** What all methods for the median share: the keys by which pixels are compared, and the problem to solve. */
namespace cudaseg::neighbourhood
{
/** Pixels are compared as unsigned keys of their own width. The order is total, so every method finds one median. */
template <typename T>
using KeyOf = std::conditional_t<sizeof(T) <= 2,
                                 std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>,
                                 std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;

template <typename T>
inline constexpr KeyOf<T> SignBit = std::is_signed_v<T> ? KeyOf<T>{ 1 } << (8 * sizeof(T) - 1) : 0;

/** -0 comes before +0, and every NaN becomes the one quiet NaN, after infinity. */
template <typename T>
CUDASEG_HD auto
ToKey(T value) -> KeyOf<T>
{
  if constexpr (std::is_floating_point_v<T>)
  {
    const T canonical =
      value == value ? value : std::numeric_limits<T>::quiet_NaN(); // NOLINT(misc-redundant-expression)
    KeyOf<T> bits = 0;
    memcpy(&bits, &canonical, sizeof(T));
    return bits ^ (SignBit<T> | (0 - (bits >> (8 * sizeof(T) - 1))));
  }
  else
  {
    return static_cast<KeyOf<T>>(value) ^ SignBit<T>;
  }
}

template <typename T>
CUDASEG_HD T
FromKey(KeyOf<T> key)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    const KeyOf<T> bits = key ^ (SignBit<T> | ((key >> (8 * sizeof(T) - 1)) - 1));
    T              value = 0;
    memcpy(&value, &bits, sizeof(T));
    return value;
  }
  else
  {
    return static_cast<T>(key ^ SignBit<T>);
  }
}

struct MedianProblem
{
  ConstPixels input;
  Pixels      output;
  Window      window;
  Shape       extent;
};

void
Run(Cpu cpu, const MedianProblem & problem);
void
Run(Gpu gpu, const MedianProblem & problem);
} // namespace cudaseg::neighbourhood
