// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <limits>
#include <type_traits>

namespace cudaseg::neighbourhood
{
/** How a result becomes a pixel. Processors disagree on the bits of a computed NaN and on casts out of range. */
template <typename T>
CUDASEG_HD T
Narrow(double value)
{
  const bool isNumber = value == value; // NOLINT(misc-redundant-expression)
  if constexpr (std::is_floating_point_v<T>)
  {
    return isNumber ? static_cast<T>(value) : std::numeric_limits<T>::quiet_NaN();
  }
  else
  {
    constexpr double lowest = std::numeric_limits<T>::lowest();
    constexpr double highest = std::numeric_limits<T>::max();
    return isNumber ? static_cast<T>(value < lowest ? lowest : (value > highest ? highest : value)) : T{};
  }
}
} // namespace cudaseg::neighbourhood
