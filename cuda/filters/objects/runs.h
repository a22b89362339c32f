// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/objects/problem.h"
#include "primitives/bit_image.h"
#include "primitives/union_find.h"

/** The filters for whole objects work on runs, which are unbroken stretches of an object along x. Two bit images
 * describe them, so most of the work is done for 32 voxels at a time and does not depend on the pixel type. */
namespace cudaseg::objects
{
/** Reads pixels of any width as bit patterns. It is used only once or twice for each run. */
struct AnyValues
{
  const void * pixels;
  int64_t      bytes;

  CUDASEG_HD uint64_t
  operator[](int64_t i) const
  {
    if (bytes <= 2)
    {
      return bytes == 1 ? static_cast<const uint8_t *>(pixels)[i] : static_cast<const uint16_t *>(pixels)[i];
    }
    return bytes == 4 ? static_cast<const uint32_t *>(pixels)[i] : static_cast<const uint64_t *>(pixels)[i];
  }
};

/** Runs are numbered in raster order. */
struct Runs
{
  Shape      shape;
  BitImage   inside;     ///< The voxels that belong to a run.
  uint32_t * starts;     ///< The first voxel of each run, laid out as `inside` is.
  uint64_t * runsBefore; ///< For each word, the runs that start before it; and then all runs.
  uint64_t * objects;    ///< For each run, a number that only the runs of its object share.

  CUDASEG_HD uint64_t
  RunAt(int64_t word, int bit) const
  {
    return runsBefore[word] + CountBits(starts[word] & BitsThrough(bit)) - 1;
  }

  /** The index of the voxel of a word's lowest bit. */
  CUDASEG_HD int64_t
  FirstVoxel(const Voxel & wordAt) const
  {
    return IndexOf(shape, { wordAt.x * 32, wordAt.y, wordAt.z });
  }

  /** The first run that has voxels in a word, or else the next. */
  CUDASEG_HD uint64_t
  FirstRun(int64_t word) const
  {
    return runsBefore[word] - (inside.words[word] & ~starts[word] & 1); // A run may go on from the word before.
  }

  /** Calls `function(run, bits)` for each run that has voxels in a word. */
  template <typename TFunction>
  CUDASEG_HD void
  ForPieces(int64_t word, const TFunction & function) const
  {
    uint32_t rest = inside.words[word];
    uint32_t later = starts[word];
    uint64_t run = FirstRun(word);
    for (later &= rest - 1; rest != 0; later &= later - 1, ++run)
    {
      const uint32_t beforeNext = ~later & (later - 1);
      function(run, rest & beforeNext);
      rest &= ~beforeNext;
    }
  }

  /** The voxels of a word that belong to a set of runs. The set has a bit for each run, and two words more. */
  CUDASEG_HD uint32_t
  Among(int64_t word, const uint32_t * set) const
  {
    const uint64_t first = FirstRun(word);
    const uint64_t all = (uint64_t{ 1 } << (runsBefore[word + 1] - first)) - 1;
    const uint64_t members = (uint64_t{ set[first / 32 + 1] } << 32 | set[first / 32]) >> first % 32 & all;
    if (((members + 1) & all) <= 1) // Usually all of a word's runs are in the set, or none.
    {
      return inside.words[word] * static_cast<uint32_t>(members & 1);
    }
    uint32_t voxels = 0;
    ForPieces(
      word, [&](uint64_t run, uint32_t bits) { voxels |= bits * static_cast<uint32_t>(members >> (run - first) & 1); });
    return voxels;
  }
};

/** The bits of a word whose voxels lie in the rim. */
CUDASEG_HD inline uint32_t
RimBits(const Shape & shape, const Voxel & rim, const Voxel & wordAt)
{
  if (wordAt.y < rim.y || wordAt.y >= shape.ny - rim.y || wordAt.z < rim.z || wordAt.z >= shape.nz - rim.z)
  {
    return ~0U;
  }
  if (wordAt.x * 32 >= rim.x && wordAt.x * 32 + 32 <= shape.nx - rim.x)
  {
    return 0;
  }
  const auto before = [&](int64_t x) {
    return static_cast<uint32_t>((uint64_t{ 1 } << ClampIndex(x - wordAt.x * 32, 33)) - 1);
  };
  return before(rim.x) | ~before(shape.nx - rim.x);
}

/** Unites the runs of a word with those that they touch in earlier rows. Unlike FindComponents, it can tell touching
 * labels apart, and it knows Connectivity::Edge. */
template <typename TExecutor>
struct UniteRunsOfWord
{
  Runs      runs;
  AnyValues values; ///< Only equal values are united, unless `pixels` is null.
  int64_t   steps;  ///< Along how many axes at once a neighbour may lie.

  CUDASEG_HD void
  operator()(int64_t word, const Voxel & at) const
  {
    const Shape & grid = runs.inside.grid;
    if ((runs.inside.words[word] | runs.inside.Left(word, at.x)) == 0)
    {
      return;
    }
    if (at.y > 0)
    {
      UniteWithRow(word, at, 1, steps > 1);
    }
    for (int dy = -1; at.z > 0 && dy <= 1; ++dy)
    {
      const int taken = dy == 0 ? 1 : 2;
      if (taken <= steps && at.y + dy >= 0 && at.y + dy < grid.ny)
      {
        UniteWithRow(word, at, grid.ny - dy, taken < steps);
      }
    }
  }

private:
  /** Two runs that overlap do so from where one of them starts. Two that meet diagonally do so where one starts and
   * the other has just ended. So only the starts of runs are looked at. */
  CUDASEG_HD void
  UniteWithRow(int64_t word, const Voxel & at, int64_t rowsBack, bool diagonals) const
  {
    const BitImage & inside = runs.inside;
    const int64_t    other = word - rowsBack * inside.grid.nx;
    const int64_t    voxel = runs.FirstVoxel(at);
    const int64_t    otherVoxel = voxel - rowsBack * runs.shape.nx;
    const auto       unite = [&](uint32_t contacts, int left, int otherLeft) {
      for (; contacts != 0; contacts &= contacts - 1)
      {
        const int bit = LowestBit(contacts);
        if (values.pixels == nullptr || values[voxel + bit - left] == values[otherVoxel + bit - otherLeft])
        {
          // The run to the left of a start is the one before the run that starts there.
          UnionFind<TExecutor, uint64_t>{ runs.objects }.Unite(
            runs.RunAt(word, bit) - (runs.starts[word] >> bit & left),
            runs.RunAt(other, bit) - (runs.starts[other] >> bit & otherLeft));
        }
      }
    };
    const uint32_t here = inside.words[word];
    const uint32_t there = inside.words[other];
    unite(here & there & (runs.starts[word] | runs.starts[other]), 0, 0);
    if (diagonals)
    {
      unite(runs.starts[word] & inside.Left(other, at.x) & (~there | runs.starts[other]), 0, 1);
      unite(runs.starts[other] & inside.Left(word, at.x) & (~here | runs.starts[word]), 1, 0);
    }
  }
};
} // namespace cudaseg::objects
