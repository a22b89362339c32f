// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/watershed/descent.h"
#include "cudaseg/watershed/phases.h"

#include <array>
#include <vector>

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
  Sweeper(const Flow & flow, const RunLabels<TIndex> & minima, TLabel basins, TLabel * labels)
    : m_Flow(flow)
    , m_Minima(minima)
    , m_Basins(basins)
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
  /** Gives the minima of a row their labels, masked voxels 0, and the rest a pointer one step on. */
  void
  Start(int64_t row) const
  {
    const int64_t begin = row * m_Flow.shape.nx;
    const int64_t end = begin + m_Flow.shape.nx;
    const Code *  codes = m_Flow.codes;
    TLabel *      labels = m_Labels;
    for (int64_t i = begin; i < end; ++i)
    {
      const TLabel offset = m_Offsets[codes[i]];
      labels[i] = offset != 0 ? PointerTo<TLabel>(i + offset) : 0;
    }
    m_Minima.PaintRow(row, labels + begin);
  }

  /** Replaces a pointer into `first .. first + size - 1` by what it points at. */
  static void
  Jump(TLabel * labels, int64_t index, TLabel first, TLabel size)
  {
    const TLabel target = TargetOf(labels[index]);
    labels[index] = labels[static_cast<TLabel>(target - first) < size ? target : static_cast<TLabel>(index)];
  }

  void
  SweepSlab(int64_t firstRow, int64_t endRow) const
  {
    const int64_t nx = m_Flow.shape.nx;
    const int64_t first = firstRow * nx;
    const int64_t end = endRow * nx;
    TLabel *      labels = m_Labels;
    for (int64_t row = firstRow; row < endRow; ++row)
    {
      Start(row);
      for (int64_t i = row * nx, rowEnd = i + nx; i < rowEnd; ++i)
      {
        Jump(labels, i, first, rowEnd - first);
      }
    }
    for (int64_t i = end - 1; i >= first; --i)
    {
      Jump(labels, i, first, end - first);
    }
    for (int64_t i = first; i < end; ++i)
    {
      Jump(labels, i, first, end - first);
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
  TLabel *                m_Labels;
  std::array<TLabel, 256> m_Offsets{};
};

/** Equal slabs, a whole number for each thread: deep, for few seams, but small enough to stay in the cache. */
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
    const auto basins = static_cast<Pointee<decltype(labels)>>(minima.count);
    std::visit([&](const auto & runs) { Sweeper(flow, runs, basins, labels).Run(cpu.context, depth); }, minima.labels);
  });
}
} // namespace cudaseg::watershed
