// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/distance/distance.h"
#include "filters/packing/packing.h"

#include <cfloat>
#include <cmath>
#include <limits>
#include <vector>

/** The transform is separable (Saito and Toriwaki, 1994). Along x it is the squared distance to the row's nearest site,
 * the voxel to measure to. Along y and then z it is out[i] = min over j of in[j] + square[i - j].
 *
 * That minimum is found by branch and bound, not by a lower envelope of parabolas, whose stack does not vectorise. A
 * line is cut into blocks, and those into groups. The least value of each bounds what it can give to a block of
 * outputs, from below and from above, and only the blocks that may win are tried. Rounding is monotonic, so the bounds
 * hold in float arithmetic, and the result does not depend on which losers a back end skips. */
namespace cudaseg::distance
{
inline constexpr int   BlockSize = 8;
inline constexpr int   GroupBlocks = 8;
inline constexpr int   GroupSize = BlockSize * GroupBlocks;
inline constexpr float NoSite = std::numeric_limits<float>::infinity();

struct Problem
{
  ConstPixels     input;
  float *         output;
  Shape           shape;
  DistanceOptions options;
  bool            toContour;
  bool            insideIsPositive;
};

/** (k spacing)^2 for each k within two groups more than `size`, with k = 0 in the middle. Throws on a bad spacing. */
std::vector<float>
Squares(int64_t size, double spacing);

/** The least and the greatest step from the block at `block` to the `size` voxels from `first`. */
CUDASEG_HD inline int64_t
NearestStep(int64_t block, int64_t first, int size)
{
  return first > block ? first - block - (BlockSize - 1) : (first + size <= block ? block - first - (size - 1) : 0);
}

CUDASEG_HD inline int64_t
FarthestStep(int64_t block, int64_t first, int size)
{
  const int64_t ahead = first + size - 1 - block;
  const int64_t behind = block + BlockSize - 1 - first;
  return ahead > behind ? ahead : behind;
}

/** A word of the object voxels that have background among their 26 neighbours. */
CUDASEG_HD inline uint32_t
ContourWord(const BitImage & background, int64_t nx, int64_t word)
{
  const Shape &  grid = background.grid;
  const Voxel    at = VoxelAt(grid, word);
  const uint32_t object = ~background.words[word] & packing::BitsInRow(at.x, nx);
  uint32_t       touched = 0;
  for (int dz = -1; dz <= 1 && object != 0; ++dz)
  {
    for (int dy = -1; dy <= 1; ++dy)
    {
      const int64_t other = IndexOf(grid, { at.x, ClampIndex(at.y + dy, grid.ny), ClampIndex(at.z + dz, grid.nz) });
      touched |= background.words[other] | background.Left(other, at.x) | background.Right(other, at.x);
    }
  }
  return object & touched;
}

/** Turns a squared distance into the output value, with its sign. */
struct Finish
{
  BitImage background;
  bool     squared;
  bool     negateObject;
  bool     negateBackground;

  /** The voxels of a word whose distance is negative. */
  CUDASEG_HD uint32_t
  Negative(int64_t word) const
  {
    return (negateObject ? ~background.words[word] : 0) | (negateBackground ? background.words[word] : 0);
  }

  CUDASEG_HD float
  operator()(float square, bool negative) const
  {
    if (squared) // As in ITK, a squared distance to nothing has no sign.
    {
      return square > FLT_MAX ? FLT_MAX : (negative ? -square : square);
    }
    const float root = std::sqrt(square > FLT_MAX ? FLT_MAX : square);
    return negative ? -root : root;
  }
};

/** A pass along y or z. */
struct Pass
{
  int64_t       size;    ///< The length of a line.
  int64_t       rowStep; ///< The rows from one voxel of a line to the next.
  int64_t       sheets;  ///< A sheet is the nx lines that share their other coordinate.
  int64_t       sheetStep;
  const float * squares; ///< Points at k = 0.
  bool          isLast;
};

void
Run(Cpu cpu, const Problem & problem);
void
Run(Gpu gpu, const Problem & problem);
} // namespace cudaseg::distance
