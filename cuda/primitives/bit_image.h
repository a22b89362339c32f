// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bits.h"
#include "cudaseg/runtime/shape.h"

namespace cudaseg
{
/** A binary image, 32 voxels to a word, lowest bit first. Each row starts a word, and the bits past its end are 0. */
struct BitImage
{
  uint32_t * words;
  Shape      grid; ///< In words: nx is the words in a row.

  static Shape
  GridFor(const Shape & image)
  {
    return { DivideUp(image.nx, 32), image.ny, image.nz };
  }

  /** For each bit of a word, its neighbour at x - 1. `column` is the word's place in its row. */
  CUDASEG_HD uint32_t
  Left(int64_t word, int64_t column) const
  {
    return words[word] << 1 | (column > 0 ? words[word - 1] >> 31 : 0);
  }

  /** For each bit of a word, its neighbour at x + 1. */
  CUDASEG_HD uint32_t
  Right(int64_t word, int64_t column) const
  {
    return words[word] >> 1 | (column + 1 < grid.nx ? words[word + 1] << 31 : 0);
  }

  /** The bits that begin a run of set bits along x. */
  CUDASEG_HD uint32_t
  RunStarts(int64_t word, int64_t column) const
  {
    return words[word] & ~Left(word, column);
  }
};
} // namespace cudaseg
