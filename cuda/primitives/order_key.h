// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/portable_math.h"

namespace cudaseg
{
/** An integer that sorts as the value does, for atomics and radix sorts. A double holds every pixel type exactly. */
CUDASEG_HD inline uint64_t
OrderKey(double value)
{
  const auto bits = portable::BitCast<uint64_t>(value + 0.0); // -0 becomes +0.
  return bits ^ (-(bits >> 63) | uint64_t{ 1 } << 63);
}

CUDASEG_HD inline double
ValueOfKey(uint64_t key)
{
  return portable::BitCast<double>(key ^ (((key >> 63) - 1) | uint64_t{ 1 } << 63));
}
} // namespace cudaseg
