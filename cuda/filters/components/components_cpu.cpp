// SPDX-License-Identifier: Apache-2.0
#include "filters/components/sequence.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/components/components_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::components::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** Paints the 32 voxels of a word, and may spoil 32 more: a fill of fixed length needs no loop. `next` points at the
 * rank of the first run that has not begun, and is returned moved on. */
template <typename TIndex, typename TLabel>
HWY_INLINE const TIndex *
PaintWord(uint32_t bits, uint32_t starts, const TIndex * next, TLabel background, TLabel * output)
{
  const hn::CappedTag<TLabel, 32> d;
  const auto                      fill = [&](TLabel * at, TLabel label) HWY_ATTR {
    for (size_t i = 0; i < 32; i += hn::Lanes(d))
    {
      hn::StoreU(hn::Set(d, label), d, at + i);
    }
  };
  fill(output, background);
  for (uint32_t firsts = bits & ~(bits << 1); firsts != 0; firsts &= firsts - 1)
  {
    const int bit = LowestBit(firsts);
    next += starts >> bit & 1;
    fill(output + bit, LabelOf(next[-1], background));
    fill(output + bit + __builtin_ctzll(~uint64_t{ bits >> bit }), background);
  }
  return next;
}

/** Paints in a small buffer, and streams it out: that saves reading the output's memory first. */
template <typename TIndex, typename TLabel>
void
PaintRows(const RunLabels<TIndex> & runs, int64_t nx, int64_t begin, int64_t end, TLabel background, TLabel * labels)
{
  constexpr int64_t               batch = 256;
  const hn::CappedTag<TLabel, 32> d;
  HWY_ALIGN TLabel                buffer[batch + 64];
  TLabel *                        output = labels + begin * nx;
  // The buffer is aligned as the output is, so its first labels may stand for voxels of another task.
  int64_t foreign = static_cast<int64_t>(reinterpret_cast<uintptr_t>(output) % 64 / sizeof(TLabel));
  int64_t filled = foreign;

  const BitImage image = runs.image;
  int64_t        word = begin * image.grid.nx;
  const TIndex * next = runs.labels + runs.runsBefore[word];
  for (int64_t row = begin; row < end; ++row)
  {
    for (int64_t x = 0; x < nx; x += 32, ++word)
    {
      next = PaintWord(image.words[word], image.RunStarts(word, x >> 5), next, background, buffer + filled);
      filled += std::min<int64_t>(32, nx - x);
      if (filled < batch)
      {
        continue;
      }
      if (foreign > 0)
      {
        std::copy(buffer + foreign, buffer + batch, output);
      }
      for (size_t i = 0; foreign == 0 && i < batch; i += hn::Lanes(d))
      {
        hn::Stream(hn::Load(d, buffer + i), d, output + i);
      }
      output += batch - std::exchange(foreign, 0);
      std::copy_n(buffer + batch, 32, buffer);
      filled -= batch;
    }
  }
  std::copy(buffer + foreign, buffer + filled, output);
  hwy::FlushStream();
}

template <typename TIndex>
void
PaintAll(Context & context, const RunLabels<TIndex> & runs, const Problem & problem)
{
  const Shape & shape = problem.shape;
  ParallelRanges(context, shape.Rows(), DivideUp(1 << 19, shape.nx), [&](int64_t begin, int64_t end) {
    problem.labels.Visit(LabelTypes{}, [&](auto * labels) {
      PaintRows(runs, shape.nx, begin, end, static_cast<Pointee<decltype(labels)>>(problem.options.background), labels);
    });
  });
}
} // namespace cudaseg::components::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::components
{
template <typename TIndex>
void
Paint(Cpu cpu, const RunLabels<TIndex> & runs, const Problem & problem)
{
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(PaintAll<TIndex>)(cpu.context, runs, problem);
}

uint64_t
Run(Cpu cpu, const Problem & problem)
{
  return RunPhases(cpu, problem);
}
} // namespace cudaseg::components
#endif
