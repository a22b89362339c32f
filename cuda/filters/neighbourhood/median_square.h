// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/lookahead.h"
#include "filters/neighbourhood/median.h"

/** The medians of 3 x 3 and 5 x 5 pixels are the most used, and have networks that run in the processor's registers. */
namespace cudaseg::neighbourhood
{
inline bool
IsSmallSquare(const Shape & extent)
{
  return extent.nz == 1 && extent.nx == extent.ny && (extent.nx == 3 || extent.nx == 5);
}

/** If a row has fewer bytes than this, a routine may read and write this many. */
inline constexpr int64_t SquareSlackBytes = 64;

/** Finds `count` medians in each of two neighbouring rows. It reads side + 1 `rows` of count + side - 1 keys. */
using SquareRoutine =
  void (*)(const void * const * rows, int64_t count, void * upper, void * lower, const Lookahead & lookahead);

SquareRoutine
SquareRoutineFor(int64_t side, ElementType type);
} // namespace cudaseg::neighbourhood
