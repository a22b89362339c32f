// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/primitives/for_each.cuh"

#include "filters/distance/sequence.h"

namespace cudaseg::distance
{
namespace
{
/** For a word, the nearest sites in the words of its row before and after it; or -1. */
struct Beyond
{
  int64_t before;
  int64_t after;
};

__device__ int
HighestBit(uint32_t bits)
{
  return 31 - __clz(static_cast<int>(bits));
}

/** A thread for each direction of each row. */
__global__ void
FindBeyondKernel(BitImage sites, Beyond * beyond)
{
  const int64_t rows = sites.grid.Rows();
  for (int64_t task = GlobalThread(); task < 2 * rows; task += GlobalThreads())
  {
    const bool forwards = task < rows;
    int64_t    site = -1;
    for (int64_t i = 0; i < sites.grid.nx; ++i)
    {
      const int64_t column = forwards ? i : sites.grid.nx - 1 - i;
      const int64_t word = (forwards ? task : task - rows) * sites.grid.nx + column;
      (forwards ? beyond[word].before : beyond[word].after) = site;
      if (const uint32_t bits = sites.words[word]; bits != 0)
      {
        site = column * 32 + (forwards ? HighestBit(bits) : LowestBit(bits));
      }
    }
  }
}

__global__ void
AlongRowsKernel(BitImage sites, const Beyond * beyond, Shape shape, const float * squares, float * output)
{
  for (int64_t i = GlobalThread(); i < shape.Count(); i += GlobalThreads())
  {
    const Voxel    at = VoxelAt(shape, i);
    const int64_t  word = IndexOf(sites.grid, { at.x >> 5, at.y, at.z });
    const int      bit = static_cast<int>(at.x & 31);
    const uint32_t behind = sites.words[word] & BitsThrough(bit);
    const uint32_t ahead = sites.words[word] >> bit;
    const int64_t  left = behind != 0 ? at.x - bit + HighestBit(behind) : beyond[word].before;
    const int64_t  right = ahead != 0 ? at.x + LowestBit(ahead) : beyond[word].after;
    output[i] = fminf(left < 0 ? NoSite : squares[at.x - left], right < 0 ? NoSite : squares[right - at.x]);
  }
}

/** An array with `size` items for each line of a pass. Lines that are neighbours along x are neighbours in memory. */
struct Lines
{
  const float * data;
  int64_t       size;
  int64_t       step;
  int64_t       sheetStep;

  /** The one line at `at.x` in the sheet `at.z`. */
  CUDASEG_HD Lines
  Select(const Voxel & at) const
  {
    return { data + at.z * sheetStep + at.x, size, step, 0 };
  }
  CUDASEG_HD float
  operator[](int64_t i) const
  {
    return i < size ? data[i * step] : NoSite;
  }
};

/** Writes the least of every 8 items. */
Lines
FindLeast(Gpu gpu, const Lines & lines, const Shape & shape, float * least)
{
  static_assert(BlockSize == GroupBlocks);
  ForEach(gpu, "distance: least of blocks", shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const Voxel at = VoxelAt(shape, i);
    const Lines line = lines.Select(at);
    float       value = NoSite;
    for (int j = 0; j < BlockSize; ++j)
    {
      value = fminf(value, line[at.y * BlockSize + j]);
    }
    least[i] = value;
  });
  return { least, shape.ny, shape.nx, shape.Slice() };
}

struct Pyramid
{
  Lines values;
  Lines blocks;
  Lines groups;
};

/** The results of the block that starts at `at` in one line. */
__device__ void
Solve(const Pyramid & line, const float * squares, int64_t at, float (&results)[BlockSize])
{
  const int64_t own = at / GroupSize;
  float         limit = FLT_MAX; // No result of the block is above it.
  const auto    inReach = [&](int64_t group) {
    if (group < 0 || group >= line.groups.size || squares[NearestStep(at, group * GroupSize, GroupSize)] > limit)
    {
      return false;
    }
    limit = fminf(limit, line.groups[group] + squares[FarthestStep(at, group * GroupSize, GroupSize)]);
    return true;
  };
  const auto mayWin = [&](const Lines & least, int64_t i, int size) {
    return least[i] + squares[NearestStep(at, i * size, size)] <= limit;
  };
  const auto tighten = [&](int64_t group) {
    for (int64_t block = group * GroupBlocks; block < (group + 1) * GroupBlocks; ++block)
    {
      limit = fminf(limit, line.blocks[block] + squares[FarthestStep(at, block * BlockSize, BlockSize)]);
    }
  };

  tighten(own);
  int64_t first = own;
  int64_t last = own;
  for (bool back = true, on = true; back || on;)
  {
    back = back && inReach(first - 1);
    on = on && inReach(last + 1);
    first -= back ? 1 : 0;
    last += on ? 1 : 0;
  }
  for (int64_t group = first; group <= last; ++group)
  {
    if (group != own && mayWin(line.groups, group, GroupSize))
    {
      tighten(group);
    }
  }
  for (float & result : results)
  {
    result = NoSite;
  }
  for (int64_t group = first; group <= last; ++group)
  {
    const int blocks = mayWin(line.groups, group, GroupSize) ? GroupBlocks : 0;
    for (int64_t block = group * GroupBlocks; block < group * GroupBlocks + blocks; ++block)
    {
      if (!mayWin(line.blocks, block, BlockSize))
      {
        continue;
      }
      const float * steps = squares + (at - block * BlockSize);
      for (int j = 0; j < BlockSize; ++j)
      {
        const float value = line.values[block * BlockSize + j];
        for (int i = 0; i < BlockSize; ++i)
        {
          results[i] = fminf(results[i], value + steps[i - j]);
        }
      }
    }
  }
}

/** A thread for each block of each line, so that a 2D image fills the device too. */
__global__ void
AcrossRowsKernel(Pyramid all, Shape blocks, Pass pass, Finish finish, float * output)
{
  for (int64_t task = GlobalThread(); task < blocks.Count(); task += GlobalThreads())
  {
    const Voxel at = VoxelAt(blocks, task);
    float       results[BlockSize];
    Solve(
      { all.values.Select(at), all.blocks.Select(at), all.groups.Select(at) }, pass.squares, at.y * BlockSize, results);
    for (int i = 0; i < BlockSize; ++i)
    {
      if (at.y * BlockSize + i < pass.size)
      {
        const int64_t row = at.z * pass.sheetStep + (at.y * BlockSize + i) * pass.rowStep;
        const int64_t word = row * finish.background.grid.nx + (at.x >> 5);
        output[row * blocks.nx + at.x] =
          pass.isLast ? finish(results[i], (finish.Negative(word) >> (at.x & 31) & 1) != 0) : results[i];
      }
    }
  }
}
} // namespace

void
AlongRows(Gpu gpu, const BitImage & sites, const Shape & shape, const float * squares, float * output)
{
  const Buffer<Beyond> beyond(gpu.context, sites.grid.Count());
  Launch(gpu, "distance: sites beyond words", FindBeyondKernel, GridFor(2 * shape.Rows(), 64), sites, beyond.Data());
  Launch(gpu, "distance: x", AlongRowsKernel, GridFor(shape.Count()), sites, beyond.Data(), shape, squares, output);
}

void
AcrossRows(Gpu gpu, const float * input, float * output, int64_t nx, const Pass & pass, const Finish & finish)
{
  const Shape         blocks{ nx, DivideUp(pass.size, BlockSize), pass.sheets };
  const Shape         groups{ nx, DivideUp(pass.size, GroupSize), pass.sheets };
  const Buffer<float> least(gpu.context, blocks.Count() + groups.Count());
  Pyramid             pyramid{};
  pyramid.values = { input, pass.size, pass.rowStep * nx, pass.sheetStep * nx };
  pyramid.blocks = FindLeast(gpu, pyramid.values, blocks, least.Data());
  pyramid.groups = FindLeast(gpu, pyramid.blocks, groups, least.Data() + blocks.Count());
  Launch(gpu, "distance: y or z", AcrossRowsKernel, GridFor(blocks.Count()), pyramid, blocks, pass, finish, output);
}

void
Run(Gpu gpu, const Problem & problem)
{
  RunPhases(gpu, problem);
}
} // namespace cudaseg::distance
