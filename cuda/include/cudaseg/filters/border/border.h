// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

namespace cudaseg
{
/** What lies outside an image. The comments show the row `a b c` with two more values at each end. */
enum class Border : int64_t
{
  Replicate, ///< a a | a b c | c c
  Constant,  ///< k k | a b c | k k
  Periodic,  ///< b c | a b c | a b
  Reflect,   ///< b a | a b c | c b
  Mirror     ///< c b | a b c | b a
};

/** The index whose value stands at `index`, or -1 for the constant. */
CUDASEG_HD inline int64_t
SourceIndex(int64_t index, int64_t size, Border border)
{
  if (index >= 0 && index < size)
  {
    return index;
  }
  if (border == Border::Constant)
  {
    return -1;
  }
  if (border == Border::Replicate || size == 1)
  {
    return ClampIndex(index, size);
  }
  const int64_t period = border == Border::Periodic ? size : 2 * size - (border == Border::Mirror ? 2 : 0);
  const int64_t rest = index > -period && index < period ? index : index % period; // A GPU divides slowly.
  const int64_t phase = rest < 0 ? rest + period : rest;
  return phase < size ? phase : period - phase - (border == Border::Reflect ? 1 : 0);
}
} // namespace cudaseg
