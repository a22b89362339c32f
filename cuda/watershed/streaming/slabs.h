// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

#include <algorithm>

namespace cudaseg::watershed
{
/** A volume cut along z. */
struct Slabs
{
  Shape   shape;
  int64_t depth;

  int64_t
  Count() const
  {
    return DivideUp(shape.nz, depth);
  }
  int64_t
  First(int64_t slab) const
  {
    return slab * depth;
  }
  int64_t
  End(int64_t slab) const
  {
    return std::min(shape.nz, (slab + 1) * depth);
  }

  /** A slab with a slice on either side, even at the ends of the volume. */
  Shape
  WithHalos(int64_t slab) const
  {
    return { shape.nx, shape.ny, End(slab) - First(slab) + 2 };
  }
};
} // namespace cudaseg::watershed
