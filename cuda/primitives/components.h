// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bit_image.h"
#include "primitives/number_sets.h"
#include "cudaseg/runtime/buffer.h"

#include <algorithm>
#include <utility>

/** Finds the connected components of a bit image, such as the watershed's minima, by uniting its runs along x. */
namespace cudaseg
{
/** The label of each set voxel of a bit image, found through the voxel's run along x. */
template <typename TIndex>
struct RunLabels
{
  BitImage image;
  TIndex * runsBefore; ///< For each word, the runs that start before it.
  TIndex * labels;     ///< For each run.

  CUDASEG_HD TIndex
  RunAt(int64_t word, int64_t column, int bit) const
  {
    return runsBefore[word] + static_cast<TIndex>(CountBits(image.RunStarts(word, column) & BitsThrough(bit))) - 1;
  }

  /** The label of a voxel, or 0 if its bit is clear. */
  CUDASEG_HD TIndex
  At(const Voxel & voxel) const
  {
    const int64_t column = voxel.x / 32;
    const int     bit = static_cast<int>(voxel.x % 32);
    const int64_t word = IndexOf(image.grid, { column, voxel.y, voxel.z });
    return (image.words[word] >> bit & 1) != 0 ? labels[RunAt(word, column, bit)] : 0;
  }

  /** Writes the labels of a row's set voxels, and leaves the others. For host memory. */
  template <typename TLabel>
  void
  PaintRow(int64_t row, TLabel * output) const
  {
    const uint32_t * words = image.words + row * image.grid.nx;
    const TIndex *   next = labels + runsBefore[row * image.grid.nx];
    uint32_t         carry = 0;
    for (int64_t column = 0; column < image.grid.nx; ++column, output += 32)
    {
      uint32_t bits = words[column];
      next -= carry & bits; // A run that goes on from the word before keeps its label.
      carry = bits >> 31;
      if (bits == ~0U)
      {
        std::fill_n(output, 32, static_cast<TLabel>(*next++));
        continue;
      }
      const uint32_t ends = bits & ~(bits >> 1);
      for (; bits != 0; bits &= bits - 1)
      {
        const int bit = LowestBit(bits);
        output[bit] = static_cast<TLabel>(*next);
        next += ends >> bit & 1;
      }
    }
  }
};

namespace detail
{
/** A row that touches a later one. Rows are counted back from the later. */
struct EarlierRow
{
  int64_t back;
  int64_t detour[2]; ///< A voxel that is set in both of these rows is united through them. 0 if there are none.
};

/** Calls `function` with each earlier row that touches the row at (y, z). No detour leads back to itself: a diagonal
 * step goes by the straight one along z, and that by the straight one of the row before. */
template <typename TFunction>
CUDASEG_HD void
ForEarlierRows(int64_t y, int64_t z, int64_t ny, bool fullyConnected, const TFunction & function)
{
  if (y > 0)
  {
    function(EarlierRow{ 1, {} });
  }
  if (z > 0)
  {
    function(EarlierRow{ ny, { y > 0 ? 1 : 0, ny + 1 } });
  }
  for (int dy = -1; fullyConnected && z > 0 && dy <= 1; dy += 2)
  {
    if (y + dy >= 0 && y + dy < ny)
    {
      function(EarlierRow{ ny - dy, { ny, ny } });
    }
  }
}

/** Unites the runs of a word with those that they touch in the same column of an earlier row. */
template <typename TExecutor, typename TIndex>
CUDASEG_HD void
UniteWithRow(const RunLabels<TIndex> & runs, int64_t word, int64_t column, const EarlierRow & row, bool diagonals)
{
  const BitImage & image = runs.image;
  const int64_t    other = word - row.back * image.grid.nx;
  uint32_t         here = image.words[word];
  if (row.detour[0] != 0)
  {
    here &= ~(image.words[word - row.detour[0] * image.grid.nx] & image.words[word - row.detour[1] * image.grid.nx]);
  }
  if (here == 0)
  {
    return;
  }
  const UnionFind<TExecutor, TIndex> sets{ runs.labels };
  const auto                         unite = [&](uint32_t contacts, int dx) {
    for (; contacts != 0; contacts &= contacts - 1)
    {
      const int bit = LowestBit(contacts);
      const int step = bit + dx < 0 ? -1 : (bit + dx) / 32;
      sets.Unite(runs.RunAt(word, column, bit), runs.RunAt(other + step, column + step, (bit + dx) & 31));
    }
  };
  const uint32_t there = image.words[other];
  // One contact for each pair of runs: where their overlap begins, or, with no overlap, where their ends meet.
  unite(here & there & ~(image.Left(word, column) & image.Left(other, column)), 0);
  if (diagonals)
  {
    unite(here & ~there & image.Left(other, column) & ~image.Left(word, column), -1);
    unite(here & ~there & image.Right(other, column) & ~image.Right(word, column), 1);
  }
}

/** Writes how many runs start in each word, and then a 0. */
template <typename TIndex>
void
CountRuns(Cpu cpu, const BitImage & image, TIndex * counts);

// Several filters instantiate these loops, so they are named types: nvcc would define a lambda in each object file.
template <typename TIndex>
struct CountRunsOfWord
{
  BitImage image;
  int64_t  words;
  TIndex * counts;

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    counts[word] =
      word < words ? static_cast<TIndex>(CountBits(image.RunStarts(word, VoxelAt(image.grid, word).x))) : 0;
  }
};

template <typename TIndex>
struct UniteRunsOfWord
{
  RunLabels<TIndex> runs;
  bool              fullyConnected;

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    if (runs.image.words[word] == 0)
    {
      return;
    }
    const Voxel at = VoxelAt(runs.image.grid, word);
    ForEarlierRows(at.y, at.z, runs.image.grid.ny, fullyConnected, [&](const EarlierRow & row) {
      UniteWithRow<Gpu>(runs, word, at.x, row, fullyConnected);
    });
  }
};

template <typename TIndex, typename TLabel>
struct PaintVoxel
{
  RunLabels<TIndex> runs;
  Shape             shape;
  TLabel *          output;

  CUDASEG_HD void
  operator()(int64_t i) const
  {
    output[i] = static_cast<TLabel>(runs.At(VoxelAt(shape, i)));
  }
};

template <typename TIndex>
void
CountRuns(Gpu gpu, const BitImage & image, TIndex * counts)
{
  const int64_t words = image.grid.Count();
  ForEach(gpu, "components: count runs", words + 1, CountRunsOfWord<TIndex>{ image, words, counts });
}

template <typename TIndex>
void
UniteRuns(Cpu cpu, const RunLabels<TIndex> & runs, bool fullyConnected);

template <typename TIndex>
void
UniteRuns(Gpu gpu, const RunLabels<TIndex> & runs, bool fullyConnected)
{
  ForEach(gpu, "components: unite runs", runs.image.grid.Count(), UniteRunsOfWord<TIndex>{ runs, fullyConnected });
}
} // namespace detail

/** The connected components of a bit image, numbered from 1 in raster order of their first voxels. TIndex must hold
 * the number of voxels. It takes one index for each word and one for each run. */
template <typename TIndex>
struct Components
{
  Buffer<TIndex>    runsBefore;
  Buffer<TIndex>    labelOfRun;
  RunLabels<TIndex> labels;
  uint64_t          count;
};

template <typename TIndex, typename TExecutor>
Components<TIndex>
FindComponents(TExecutor executor, const BitImage & image, bool fullyConnected)
{
  Context &      context = executor.context;
  const int64_t  words = image.grid.Count();
  Buffer<TIndex> beforeBuffer(context, words + 1);
  TIndex *       runsBefore = beforeBuffer.Data();
  detail::CountRuns(executor, image, runsBefore);
  ExclusiveScan(executor, runsBefore, words + 1);

  const auto     runCount = static_cast<int64_t>(context.Read(runsBefore + words));
  Buffer<TIndex> labelBuffer(context, runCount);
  TIndex *       parent = labelBuffer.Data();
  StartSets(executor, parent, runCount);

  const RunLabels<TIndex> runs{ image, runsBefore, parent };
  detail::UniteRuns(executor, runs, fullyConnected);
  const Buffer<uint32_t> roots(context, DivideUp(runCount, 32));
  const Buffer<TIndex>   rootsBefore(context, DivideUp(runCount, 32) + 1);
  const uint64_t         count = NumberSets(executor, parent, runCount, roots.Data(), rootsBefore.Data());
  return { std::move(beforeBuffer), std::move(labelBuffer), runs, count };
}

/** Writes each set voxel's label, and 0 elsewhere. */
template <typename TIndex, typename TLabel>
void
PaintComponents(Cpu cpu, const RunLabels<TIndex> & runs, const Shape & shape, TLabel * output)
{
  ParallelRanges(cpu.context, shape.Rows(), DivideUp(1 << 19, shape.nx), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
    {
      std::fill_n(output + row * shape.nx, shape.nx, TLabel{});
      runs.PaintRow(row, output + row * shape.nx);
    }
  });
}

template <typename TExecutor, typename TIndex, typename TLabel>
void
PaintComponents(TExecutor gpu, const RunLabels<TIndex> & runs, const Shape & shape, TLabel * output)
{
  ForEach(gpu, "components: paint", shape.Count(), detail::PaintVoxel<TIndex, TLabel>{ runs, shape, output });
}
} // namespace cudaseg
