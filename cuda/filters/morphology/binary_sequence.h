// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/morphology/binary.h"
#include "cudaseg/primitives/for_each.h"
#include "cudaseg/runtime/buffer.h"

#include <map>

/** Binary morphology on 32 voxels at a time, for either back end. The bit image gets a margin of the boundary's value
 * and is then one long string of bits, in which each offset of the element is a shift. */
namespace cudaseg::morphology
{
/** The 32 bits from bit `shift` of a word on. It always reads the next word too. */
CUDASEG_HD inline uint32_t
BitsFrom(const uint32_t * word, uint32_t shift)
{
  return word[0] >> shift | word[1] << 1 << (31 - shift);
}

/** Each of `count` words becomes the union of the source shifted by each of the taps, and of itself if `keep`. */
struct Gathering
{
  const uint32_t * source;
  uint32_t *       target;
  int64_t          count;
  const int64_t *  taps; ///< In bits: rising, and not negative.
  int64_t          tapCount;
  bool             keep;
};

void
Gather(Cpu cpu, const Gathering & gathering);
void
Gather(Gpu gpu, const Gathering & gathering);

/** The gatherings that apply an element, among three planes of which the first holds the image. */
class GatherPlan
{
public:
  struct Step
  {
    int     source;
    int     target;
    int64_t firstTap;
    int64_t tapCount;
    bool    keep;
  };

  /** `margin` is the image's corner within the padded one, in voxels. The result's corner is at 0. */
  GatherPlan(const Chords & chords, const Shape & grid, const Voxel & margin)
  {
    const Shape bits{ grid.nx * 32, grid.ny, grid.nz };
    const auto  tapOf = [&](const Voxel & at) {
      return IndexOf(bits, { margin.x + at.x, margin.y + at.y, margin.z + at.z });
    };
    const Bounds bounds(chords);
    if (bounds.IsFull())
    {
      Lengthen(1, bounds.size.nx, 1);
      Lengthen(1, bounds.size.ny, bits.nx);
      Lengthen(1, bounds.size.nz, bits.Slice());
      Add(m_Table, Result, { tapOf(bounds.low) }, false);
      return;
    }
    std::map<int64_t, std::vector<int64_t>> tapsOfLength;
    for (const Chord & chord : chords)
    {
      tapsOfLength[chord.length].push_back(tapOf(chord.first));
    }
    int64_t covered = 1;
    for (const auto & [length, offsets] : tapsOfLength)
    {
      Lengthen(covered, length, 1);
      Add(m_Table, Result, offsets, length != tapsOfLength.begin()->first);
      covered = length;
    }
  }

  static constexpr int Result = 2;
  std::vector<Step>    steps;
  std::vector<int64_t> taps;

private:
  void
  Add(int source, int target, const std::vector<int64_t> & offsets, bool keep)
  {
    steps.push_back({ source, target, static_cast<int64_t>(taps.size()), static_cast<int64_t>(offsets.size()), keep });
    taps.insert(taps.end(), offsets.begin(), offsets.end());
  }

  /** From a table of the unions of `covered` bits, each `stride` apart, to one of `length`. */
  void
  Lengthen(int64_t covered, int64_t length, int64_t stride)
  {
    for (; covered < length; covered = std::min(8 * covered, length), m_Table = 1 - m_Table)
    {
      const int64_t        target = std::min(8 * covered, length);
      std::vector<int64_t> offsets;
      for (int64_t step = 0; step < target; step += covered)
      {
        offsets.push_back(std::min(step, target - covered) * stride);
      }
      Add(m_Table, 1 - m_Table, offsets, false);
    }
  }

  int m_Table = 0;
};

template <typename TExecutor>
void
Pad(TExecutor executor, const BitImage & image, int64_t nx, const BitImage & padded, const Voxel & margin, bool bit)
{
  const uint32_t outside = bit ? ~0U : 0;
  ForEach(executor, "binary morphology: pad", padded.grid.Count(), [=] CUDASEG_LAMBDA(int64_t word) {
    const Voxel at = VoxelAt(padded.grid, word);
    const Voxel from{ at.x - margin.x / 32, at.y - margin.y, at.z - margin.z };
    const bool inside = from.x >= 0 && from.x < image.grid.nx && from.y >= 0 && from.y < image.grid.ny && from.z >= 0 &&
                        from.z < image.grid.nz;
    padded.words[word] =
      inside ? image.words[IndexOf(image.grid, from)] | (outside & ~packing::BitsInRow(from.x, nx)) : outside;
  });
}

template <typename TExecutor>
void
RunPhases(TExecutor executor, const BinaryProblem & problem)
{
  Context &     context = executor.context;
  const Shape & shape = problem.shape;
  const Bounds  bounds(problem.chords);
  const auto    before = [](int64_t low) { return std::max<int64_t>(-low, 0); };
  const auto    after = [](int64_t low, int64_t size) { return std::max<int64_t>(low + size - 1, 0); };
  const Voxel   margin{ DivideUp(before(bounds.low.x), 32) * 32, before(bounds.low.y), before(bounds.low.z) };
  const Shape   grid = BitImage::GridFor({ margin.x + shape.nx + after(bounds.low.x, bounds.size.nx),
                                           margin.y + shape.ny + after(bounds.low.y, bounds.size.ny),
                                           margin.z + shape.nz + after(bounds.low.z, bounds.size.nz) });

  // No voxel of the result depends on a bit beyond the padded image. The words there are only read and shifted out.
  const int64_t    planeWords = grid.Count() + 1;
  Buffer<uint32_t> words(context, 3 * planeWords);
  const auto       plane = [&](int number) { return words.Data() + number * planeWords; };
  context.BeginPhase(0);
  words.Zero();
  context.BeginPhase(0.15);
  const BitImage packed{ plane(1), BitImage::GridFor(shape) };
  packing::Pack(
    executor, problem.input, shape, problem.repainting.isForeground, problem.repainting.foregroundBit, packed);
  context.BeginPhase(0.2);
  Pad(executor, packed, shape.nx, { plane(0), grid }, margin, problem.boundaryBit);

  const GatherPlan      plan(problem.chords, grid, margin);
  const Buffer<int64_t> taps(context, plan.taps);
  const int64_t         resultWords = IndexOf(grid, { packed.grid.nx, shape.ny - 1, shape.nz - 1 });
  for (size_t i = 0; i < plan.steps.size(); ++i)
  {
    const GatherPlan::Step & step = plan.steps[i];
    context.BeginPhase(0.2 + 0.6 * static_cast<double>(i + 1) / static_cast<double>(plan.steps.size()));
    const int64_t farthest = plan.taps[step.firstTap + step.tapCount - 1];
    const int64_t count = step.target == GatherPlan::Result ? resultWords : grid.Count() - farthest / 32;
    Gather(executor,
           { plane(step.source), plane(step.target), count, taps.Data() + step.firstTap, step.tapCount, step.keep });
  }
  context.BeginPhase(1);
  packing::Repaint(
    executor, problem.canvas, problem.output, shape, { plane(GatherPlan::Result), grid }, problem.repainting);
}
} // namespace cudaseg::morphology
