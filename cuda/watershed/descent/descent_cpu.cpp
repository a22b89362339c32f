// SPDX-License-Identifier: Apache-2.0
#include "watershed/descent/descent.h"
#include "watershed/phases.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace cudaseg::watershed
{
namespace
{
/** Pointer jumping in the paper's two directions. Each thread sweeps a slab forwards and backwards, following only
 * pointers that stay inside it. A sweep sees its own results, so it shortens paths far more than a round of doubling,
 * and it has no branch that depends on the data. What is left, mostly paths that cross a seam, is then chased. */
template <typename TIndex, typename TLabel>
class Sweeper
{
public:
  Sweeper(const Flow & flow, const RunLabels<TIndex> & minima, TLabel basins, bool hasStays, TLabel * labels)
    : m_Flow(flow)
    , m_Minima(minima)
    , m_Basins(basins)
    , m_HasStays(hasStays)
    , m_Labels(labels)
  {
    for (size_t code = 0; code < m_Offsets.size(); ++code)
    {
      m_Offsets[code] =
        static_cast<TLabel>(HasStep(static_cast<Code>(code)) ? flow.Offset(static_cast<Code>(code)) : 0);
    }
  }

  void
  Run(Context & context, int64_t slabDepth)
  {
    const Shape & shape = m_Flow.shape;
    const int64_t slabRows = std::min(slabDepth, shape.nz) * shape.ny;
    ParallelRanges(context, shape.Rows(), slabRows, [&](int64_t begin, int64_t end) { SweepSlab(begin, end); });
    ParallelRanges(context, shape.Count(), 1 << 18, [&](int64_t begin, int64_t end) { Chase(begin, end); });
  }

private:
  static constexpr int SpanVoxels = 32;
  static constexpr int PrefetchDistance = 2048;

  /** A mask to select with. Compilers turn `?:` here into a branch, which is mispredicted at every other voxel. */
  static TLabel
  OnlyIf(bool condition)
  {
    return static_cast<TLabel>(TLabel{} - condition);
  }

  /** Gives the minima of a row their labels, masked voxels 0, and those that move a pointer one step on. */
  void
  Start(int64_t row) const
  {
    const int64_t begin = row * m_Flow.shape.nx;
    const int64_t end = begin + m_Flow.shape.nx;
    const Code *  codes = m_Flow.codes;
    TLabel *      labels = m_Labels;
    const auto    pointer = [&](int64_t i) {
      const TLabel offset = m_Offsets[codes[i]];
      return static_cast<TLabel>(OnlyIf(offset != 0) & PointerTo<TLabel>(i + offset));
    };
    if (m_HasStays && std::memchr(codes + begin, Stay, end - begin) != nullptr)
    {
      for (int64_t i = begin; i < end; ++i)
      {
        labels[i] = codes[i] == Stay ? labels[i] : pointer(i);
      }
    }
    else
    {
      for (int64_t i = begin; i < end; ++i)
      {
        labels[i] = pointer(i);
      }
    }
    m_Minima.PaintRow(row, labels + begin);
  }

  /** Replaces each pointer in a span that leads into `first .. end - 1` by what it points at. All loads come before all
   * stores: a processor that cannot tell whether a load needs the store just before it guesses, and often wrongly. */
  void
  Jump(int64_t begin, int64_t first, int64_t end) const
  {
    const auto low = static_cast<TLabel>(first);
    const auto size = static_cast<TLabel>(end - first);
    TLabel *   span = m_Labels + begin;
    TLabel     sources[SpanVoxels];
    TLabel     any = 0;
    for (int i = 0; i < SpanVoxels; ++i)
    {
      const TLabel target = TargetOf(span[i]);
      const TLabel inside = OnlyIf(static_cast<TLabel>(target - low) < size);
      sources[i] = (target & inside) | ((static_cast<TLabel>(begin) + static_cast<TLabel>(i)) & ~inside);
      any |= inside;
    }
    if (any != 0)
    {
      for (int i = 0; i < SpanVoxels; ++i)
      {
        sources[i] = m_Labels[sources[i]];
      }
      std::copy_n(sources, SpanVoxels, span);
    }
  }

  /** The slices on either side are read too irregularly for the processor to fetch them ahead by itself. */
  void
  Prefetch(int64_t begin) const
  {
    const int64_t slice = m_Flow.shape.Slice();
    if (begin >= slice && begin + slice + SpanVoxels <= m_Flow.shape.Count())
    {
      for (int i = 0; i < SpanVoxels; i += 64 / sizeof(TLabel))
      {
        __builtin_prefetch(m_Labels + begin + i - slice);
        __builtin_prefetch(m_Labels + begin + i + slice);
      }
    }
  }

  void
  SweepSlab(int64_t firstRow, int64_t endRow) const
  {
    const int64_t nx = m_Flow.shape.nx;
    const int64_t first = firstRow * nx;
    const int64_t end = first + (endRow - firstRow) * nx / SpanVoxels * SpanVoxels;
    int64_t       next = first;
    for (int64_t row = firstRow; row < endRow; ++row)
    {
      Start(row);
      for (; next + SpanVoxels <= (row + 1) * nx; next += SpanVoxels)
      {
        Prefetch(next + PrefetchDistance);
        Jump(next, first, (row + 1) * nx);
      }
    }
    for (int64_t i = end - SpanVoxels; i >= first; i -= SpanVoxels)
    {
      Prefetch(i - PrefetchDistance);
      Jump(i, first, end);
    }
    for (int64_t i = first; i < end; i += SpanVoxels)
    {
      Prefetch(i + PrefetchDistance);
      Jump(i, first, end);
    }
  }

  void
  Chase(int64_t begin, int64_t end) const
  {
    TLabel *     labels = m_Labels;
    const TLabel basins = m_Basins;
    for (int64_t i = begin; i < end; ++i)
    {
      TLabel pointer = Atomic<Cpu>::Load(labels + i);
      if (pointer <= basins)
      {
        continue;
      }
      TLabel label = pointer;
      while (label > basins)
      {
        label = Atomic<Cpu>::Load(labels + TargetOf(label));
      }
      // Labelling the whole path keeps the time linear.
      for (TLabel * at = labels + i; pointer > basins; pointer = Atomic<Cpu>::Load(at))
      {
        Atomic<Cpu>::Store(at, label);
        at = labels + TargetOf(pointer);
      }
    }
  }

  Flow                    m_Flow;
  RunLabels<TIndex>       m_Minima;
  TLabel                  m_Basins;
  bool                    m_HasStays;
  TLabel *                m_Labels;
  std::array<TLabel, 256> m_Offsets{};
};

/** Chooses equal slabs, the same number for each thread. They are deep, for few seams, but fit in the cache. */
int64_t
ChooseSlabDepth(const Shape & shape, int threads)
{
  const int64_t deepest = std::max<int64_t>(32, (1 << 20) / shape.Slice());
  return DivideUp(shape.nz, DivideUp(shape.nz, deepest * threads) * threads);
}
} // namespace

void
JumpPointers(Cpu cpu, const Problem & problem, const Flow & flow, const Minima & minima)
{
  const int64_t depth =
    problem.options.slabDepth > 0 ? problem.options.slabDepth : ChooseSlabDepth(flow.shape, cpu.context.Threads());
  problem.labels.Visit(LabelTypes{}, [&](auto * labels) {
    const auto basins = static_cast<Pointee<decltype(labels)>>(minima.largestLabel);
    std::visit([&](const auto & runs) { Sweeper(flow, runs, basins, minima.hasStays, labels).Run(cpu.context, depth); },
               minima.labels);
  });
}
} // namespace cudaseg::watershed
