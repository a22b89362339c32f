// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/pixels.h"
#include "measure/sums/term_sum.h"

// A record holds the sums of one label, or of one pair of labels. It is a row of 64-bit words that starts with its key,
// and the structures here are its parts. Every field is an exact sum or a maximum, so pixels may be added in any order
// and records may be merged in any grouping. A minimum is kept as the maximum of its complement, so a record without
// pixels is all zeros.
namespace cudaseg::measure
{
/** A label, or the lower and the higher label of a pair. */
struct Key
{
  uint64_t first;
  uint64_t second;

  CUDASEG_HD bool
  operator==(const Key & other) const
  {
    return first == other.first && second == other.second;
  }
};

/** A sum of 128 bits. */
struct WideSum
{
  uint64_t low;
  uint64_t high;
};

/** The start of every label's record. Positions are indices. */
struct PositionSums
{
  uint64_t label;
  uint64_t pixels;
  uint64_t indices[3];
  uint32_t highest[3];
  uint32_t lowestComplement[3];
};

/** What the surface, the principal axes and the border contact are made from. The record has one more word after it
 * for each direction, with the number of the label's pixels whose neighbour in that direction is not of the label. */
struct ShapeSums
{
  WideSum  products[6]; ///< Of the indices: xx, yy, zz, xy, xz and yz.
  uint64_t borderPixels;
  uint64_t borderFaces[3]; ///< The faces on the image's border that are perpendicular to each axis.
};

/** A band of integers with up to 16 bits. Each value has WholeOffset added, so that none is negative. */
struct WholeSums
{
  uint64_t count;
  uint64_t sum;
  WideSum  squares;
  uint32_t greatest;
  uint32_t leastComplement;
};

/** A band of any other type. The extremes are OrderKeys. */
struct RealSums
{
  uint64_t count;
  uint64_t greatest;
  uint64_t leastComplement;
  TermSum  sum;
  TermSum  squares;
};

/** For a table that has only means, a band with WholeSums has just one word instead, which is the sum in two's
 * complement. Any other band has this. */
struct RealTotal
{
  TermSum  sum;            ///< Of the runs whose sum is finite.
  uint32_t hasInfinity[2]; ///< Negative, and positive. NaN sets both, since their sum is NaN.
};

/** The start of every pair's record. The record has one more word after it for each band, with the complement of the
 * OrderKey of the lowest pass, or 0 if there is none. */
struct PairSums
{
  Key      labels;
  uint64_t faces[3]; ///< The shared faces that are perpendicular to each axis.
  uint64_t halfRows; ///< Twice the sum of their positions along y, which gives their latitude on a map.
};

template <typename TPart>
inline constexpr int WordsOf = sizeof(TPart) / sizeof(uint64_t);

inline constexpr int ShapeWord = WordsOf<PositionSums>;
inline constexpr int ChordsWord = ShapeWord + WordsOf<ShapeSums>;

template <typename TPart>
CUDASEG_HD TPart &
PartOf(uint64_t * record, int word = 0)
{
  return *reinterpret_cast<TPart *>(record + word);
}

template <typename TPart>
CUDASEG_HD const TPart &
PartOf(const uint64_t * record, int word = 0)
{
  return *reinterpret_cast<const TPart *>(record + word);
}

/** Whether a band of this type has WholeSums, and not RealSums. */
CUDASEG_HD inline bool
HasWholeSums(ElementType type)
{
  return type.bytes <= 2;
}

CUDASEG_HD inline int32_t
WholeOffset(ElementType type)
{
  return type.isSigned ? 1 << 15 : 0;
}
} // namespace cudaseg::measure
