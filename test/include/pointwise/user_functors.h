// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <cstdint>

namespace cudaseg::test
{
/** It would trap on a pixel of 0, which the tests' images do not have. */
struct Remainder
{
  int16_t dividend = 0;

  CUDASEG_HD int
  operator()(int16_t divisor) const
  {
    return dividend % divisor;
  }
};

struct Blend
{
  float weight = 0;

  CUDASEG_HD float
  operator()(int16_t a, float b) const
  {
    return weight * a + (1 - weight) * b;
  }
};
} // namespace cudaseg::test
