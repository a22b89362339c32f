// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/number_sets.h"
#include "ray_tracing/features/picture.h"

/** Between labelling and merging, each region is split into its connected pieces. They are found by uniting runs, which
 * are stretches of one region within a word of 32 pixels. */
namespace cudaseg::ray_tracing
{
struct Runs
{
  Picture    picture;
  uint32_t * changes; ///< A bit where the region is not that of the pixel before, and at the start of each word.
  uint32_t * starts;  ///< The bits of `changes` that are not holes.
  uint32_t * before;  ///< For each word, the runs in earlier words.
  uint32_t * sets;    ///< For each run: its parent, and in the end its piece's number from 1.

  CUDASEG_HD uint32_t
  RunAt(int32_t at) const
  {
    return before[at / 32] + static_cast<uint32_t>(CountBits(starts[at / 32] & BitsThrough(at & 31))) - 1;
  }
  CUDASEG_HD uint32_t
  PieceAt(int32_t at) const
  {
    return sets[RunAt(at)] - 1;
  }

  /** Calls `visit(begin, end)` for each stretch of a word from one of `bits` to the next. */
  template <typename TVisit>
  CUDASEG_HD static void
  ForStretches(int64_t word, uint32_t bits, const TVisit & visit)
  {
    const auto first = static_cast<int32_t>(word * 32);
    while (bits != 0)
    {
      const int begin = LowestBit(bits);
      bits &= bits - 1;
      visit(first + begin, first + (bits != 0 ? LowestBit(bits) : 32));
    }
  }

  /** Calls `visit(begin, end, stride)` for each stretch of a word's valid pixels over which they, and their valid
   * neighbours a stride back, are each of one run. */
  template <typename TVisit>
  CUDASEG_HD void
  ForContacts(int64_t word, const TVisit & visit) const
  {
    if (starts[word] == 0)
    {
      return;
    }
    for (int axis = 0; axis < picture.grid.Axes(); ++axis)
    {
      const int32_t stride = picture.grid.Stride(axis);
      ForStretches(word, changes[word] | changes[word - stride / 32], [&](int32_t begin, int32_t end) {
        if (Max(picture.owners[begin], picture.owners[begin - stride]) != Hole)
        {
          visit(begin, axis == 0 ? begin + 1 : end, stride);
        }
      });
    }
  }
};

/** Finds and counts the runs of a word. It must be called for one index past the last word too. */
struct FindRuns
{
  Runs runs;

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    if (word == runs.picture.grid.Words())
    {
      runs.before[word] = 0;
      return;
    }
    const uint32_t * owners = runs.picture.owners + word * 32;
    uint32_t         changes = 1;
    uint32_t         valid = owners[0] != Hole ? 1 : 0;
    for (uint32_t bit = 1; bit < 32; ++bit)
    {
      changes |= uint32_t{ owners[bit] != owners[bit - 1] } << bit;
      valid |= uint32_t{ owners[bit] != Hole } << bit;
    }
    runs.changes[word] = changes;
    runs.starts[word] = changes & valid;
    runs.before[word] = static_cast<uint32_t>(CountBits(changes & valid));
  }
};

template <typename TExecutor>
struct UniteRuns
{
  Runs runs;

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    const auto       first = static_cast<int32_t>(word * 32);
    const uint32_t * owners = runs.picture.owners + first;
    for (int axis = 0; runs.starts[word] != 0 && axis < runs.picture.grid.Axes(); ++axis)
    {
      // Along a row, only a word's first run can continue another. The test has no branch, as its result is erratic.
      const int32_t stride = runs.picture.grid.Stride(axis);
      uint32_t      same = 0;
      for (uint32_t bits = axis == 0 ? 1 : runs.changes[word] | runs.changes[word - stride / 32]; bits != 0;
           bits &= bits - 1)
      {
        const int bit = LowestBit(bits);
        same |= (uint32_t{ owners[bit] == owners[bit - stride] } & uint32_t{ owners[bit] != Hole }) << bit;
      }
      for (; same != 0; same &= same - 1)
      {
        const int32_t at = first + LowestBit(same);
        UnionFind<TExecutor, uint32_t>{ runs.sets }.Unite(runs.RunAt(at), runs.RunAt(at - stride));
      }
    }
  }
};

/** Writes each pixel's label. `numbers` has the label of each piece. */
template <typename TLabel>
struct PaintPieces
{
  Runs             runs;
  const uint32_t * numbers;
  TLabel *         labels;

  CUDASEG_HD TLabel
  At(int32_t at) const
  {
    return runs.picture.owners[at] == Hole ? TLabel{} : static_cast<TLabel>(numbers[runs.PieceAt(at)]);
  }

  CUDASEG_HD void
  operator()(int64_t source, int32_t at) const
  {
    labels[source] = At(at);
  }
};
} // namespace cudaseg::ray_tracing
