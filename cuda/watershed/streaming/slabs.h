// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

#include <algorithm>
#include <array>

/** The streamed watershed cuts a volume along z into slabs. A seam is the boundary between two slabs. */
namespace cudaseg::watershed
{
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

  /** The slices on both sides of a slab's seams, with -1 for one that is outside the volume or named already. */
  std::array<int64_t, 4>
  SeamSlices(int64_t slab) const
  {
    const int64_t first = First(slab);
    const int64_t end = End(slab);
    return { first - 1, first, end - 1 > first ? end - 1 : -1, end < shape.nz ? end : -1 };
  }

  /** A slab with a slice on either side, even at the ends of the volume. */
  Shape
  WithHalos(int64_t slab) const
  {
    return { shape.nx, shape.ny, End(slab) - First(slab) + 2 };
  }
};
} // namespace cudaseg::watershed
