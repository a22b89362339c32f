// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/components/sequence.h"

namespace cudaseg::components
{
namespace
{
/** Paints the 32 voxels of a word, and may spoil 31 more: a fill of fixed length needs no loop. `next` points at the
 * rank of the first run that has not begun, and is returned moved on. */
template <typename TIndex, typename TLabel>
const TIndex *
PaintWord(uint32_t bits, uint32_t starts, const TIndex * next, TLabel background, TLabel * output)
{
  for (uint32_t changes = (bits ^ (bits << 1)) | 1; changes != 0; changes &= changes - 1)
  {
    const int bit = LowestBit(changes);
    next += starts >> bit & 1;
    std::fill_n(output + bit, 32, (bits >> bit & 1) != 0 ? LabelOf(next[-1], background) : background);
  }
  return next;
}
} // namespace

template <typename TIndex, typename TLabel>
void
Paint(Cpu cpu, const RunLabels<TIndex> & runs, const Shape & shape, TLabel background, TLabel * labels)
{
  ParallelRanges(cpu.context, shape.Rows(), DivideUp(1 << 19, shape.nx), [&](int64_t begin, int64_t end) {
    const BitImage image = runs.image;
    const int64_t  nx = shape.nx;
    int64_t        word = begin * image.grid.nx;
    const TIndex * next = runs.labels + runs.runsBefore[word];
    for (int64_t row = begin; row < end; ++row)
    {
      for (int64_t x = 0; x < nx; x += 32, ++word)
      {
        TLabel     spare[64];
        TLabel *   output = labels + row * nx + x;
        const bool hasRoom = (end - row) * nx - x >= 64;
        next = PaintWord(image.words[word], image.RunStarts(word, x >> 5), next, background, hasRoom ? output : spare);
        if (!hasRoom)
        {
          std::copy_n(spare, std::min<int64_t>(32, nx - x), output);
        }
      }
    }
  });
}

uint64_t
Run(Cpu cpu, const Problem & problem)
{
  return RunPhases(cpu, problem);
}
} // namespace cudaseg::components
