// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/lookahead.h"
#include "filters/neighbourhood/mean.h"
#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/parallel.h"

#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/neighbourhood/mean_cpu.cpp"
#include <hwy/foreach_target.h>

#include "filters/neighbourhood/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudaseg::neighbourhood::HWY_NAMESPACE
{
namespace
{
/** Rows of sums are padded to this many, so that they end in a whole vector. */
constexpr int64_t Padding = HWY_MAX(HWY_MAX_BYTES / 4, 16);

/** The columns that are summed along z together. */
constexpr int64_t Columns = 1024;

constexpr int64_t VoxelsPerTask = 1 << 15;

/** A picture with a taller box would have too few blocks of rows to share among threads, and goes through a slab. */
constexpr int64_t TallestFlatBox = 63;

/** sums = before + pixels, to the end of a vector. Null stands for zeros. */
template <typename TSum, typename T>
void
AddRow(const TSum * before, const void * pixels, int64_t first, int64_t count, TSum * sums)
{
  const hn::ScalableTag<TSum>      d;
  const hn::Rebind<T, decltype(d)> dt;
  const auto                       lanes = static_cast<int64_t>(hn::Lanes(d));
  const T *                        row = static_cast<const T *>(pixels) + first;
  const auto                       add = [&](int64_t x, auto values) HWY_ATTR {
    hn::StoreU(hn::Add(before != nullptr ? hn::LoadU(d, before + x) : hn::Zero(d), Widened(d, values)), d, sums + x);
  };
  int64_t x = 0;
  for (; x + lanes <= count; x += lanes)
  {
    add(x, hn::LoadU(dt, row + x));
  }
  if (x < count)
  {
    add(x, hn::LoadN(dt, row + x, static_cast<size_t>(count - x)));
  }
}

/** A line for BlockAxis::SumBlock whose values are rows. An addition waits until its destination is known, so that
 * a sum that is to be stored is made in place. */
template <typename TSum>
struct RowLine
{
  using AddFunction = decltype(&AddRow<TSum, TSum>);

  AddFunction  add;
  const void * input;
  int64_t      firstInput;
  int64_t      inputPitch;
  TSum *       output; ///< For the output `firstOutput`.
  int64_t      firstOutput;
  int64_t      outputPitch;
  int64_t      count;
  TSum *       spare;
  const TSum * sum = nullptr;
  int64_t      waiting = -1;

  void
  Clear()
  {
    sum = nullptr;
  }
  void
  Add(int64_t i)
  {
    Settle(spare);
    waiting = i;
  }
  void
  StoreAt(int64_t o)
  {
    Settle(output + (o - firstOutput) * outputPitch);
  }
  void
  AddTo(int64_t o)
  {
    Settle(spare);
    TSum * row = output + (o - firstOutput) * outputPitch;
    AddRow<TSum, TSum>(row, spare, 0, RoundUp(count, Padding), row);
  }

private:
  void
  Settle(TSum * destination)
  {
    if (waiting >= 0)
    {
      add(sum, input, firstInput + waiting * inputPitch, count, destination);
      sum = destination;
      waiting = -1;
    }
  }
};

template <typename TSum>
void
SumSpans(const TSum * level, int64_t span, int64_t count, TSum * next)
{
  const hn::ScalableTag<TSum> d;
  for (int64_t x = 0; x < count; x += static_cast<int64_t>(hn::Lanes(d)))
  {
    const TSum * at = level + x;
    hn::StoreU(hn::Add(hn::Add(hn::LoadU(d, at), hn::LoadU(d, at + span)),
                       hn::Add(hn::LoadU(d, at + 2 * span), hn::LoadU(d, at + 3 * span))),
               d,
               next + x);
  }
}

template <typename TSum>
void
DivideSums(const TSum * levels, const std::vector<int64_t> & terms, double divisor, int64_t count, double * means)
{
  const hn::ScalableTag<double>       d;
  const hn::Rebind<TSum, decltype(d)> ds;
  const auto                          lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t x = 0; x < count; x += 2 * lanes)
  {
    auto first = hn::Zero(ds);
    auto second = first;
    for (const int64_t term : terms)
    {
      first = hn::Add(first, hn::LoadU(ds, levels + x + term));
      second = hn::Add(second, hn::LoadU(ds, levels + x + term + lanes));
    }
    hn::StoreU(hn::Div(Widened(d, first), hn::Set(d, divisor)), d, means + x);
    hn::StoreU(hn::Div(Widened(d, second), hn::Set(d, divisor)), d, means + x + lanes);
  }
}

/** DivideSums and NarrowRow in one step, for a float output. If TReal is float, it must hold the sums and the divisor
 * exactly: its quotient is then the one that a double's would round to. `count` is at least Padding. */
template <typename TReal, typename TSum>
void
DivideToFloats(const TSum *                 levels,
               const std::vector<int64_t> & terms,
               double                       divisor,
               int64_t                      count,
               float *                      means,
               const Lookahead *            lookahead)
{
  const hn::ScalableTag<TReal>         d;
  const hn::Rebind<TSum, decltype(d)>  ds;
  const hn::Rebind<float, decltype(d)> df;
  const auto                           lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto                           store = [&](hn::Vec<decltype(ds)> sums, int64_t x) HWY_ATTR {
    if constexpr (std::is_same_v<TReal, float>)
    {
      hn::StoreU(hn::Div(hn::ConvertTo(d, sums), hn::Set(d, static_cast<float>(divisor))), d, means + x);
    }
    else
    {
      hn::StoreU(Narrowed(df, hn::Div(Widened(d, sums), hn::Set(d, divisor))), df, means + x);
    }
  };
  for (int64_t next = 0; next < count; next += 2 * lanes)
  {
    const int64_t x = std::min(next, count - lanes);
    const int64_t further = std::min(next + lanes, count - lanes);
    auto          first = hn::Zero(ds);
    auto          second = first;
    for (const int64_t term : terms)
    {
      first = hn::Add(first, hn::LoadU(ds, levels + x + term));
      second = hn::Add(second, hn::LoadU(ds, levels + further + term));
    }
    if (lookahead != nullptr)
    {
      lookahead->Fetch(x, 2 * lanes);
    }
    store(first, x);
    store(second, further);
  }
}

/** Sums a slab along z, and then finishes its rows while it is in the cache. */
template <typename TSum>
class SlabFilter
{
public:
  SlabFilter(Context & context, const MeanProblem & problem, typename RowLine<TSum>::AddFunction addPixels)
    : m_Context(context)
    , m_Problem(problem)
    , m_AddPixels(addPixels)
    , m_Y(problem.AxisY())
    , m_Z(problem.AxisZ())
    , m_SlicePitch(RoundUp(problem.window.whole.Slice(), Padding))
    , m_SlabBlocks(std::max<int64_t>(1, 4 * VoxelsPerTask * context.Threads() / (m_SlicePitch * m_Z.width)))
    , m_IsFlat(problem.window.whole.ny == 1 && problem.extent.ny == 1 && m_Z.width <= TallestFlatBox)
    , m_Slab(context, m_IsFlat ? 0 : m_SlicePitch * std::min(m_Z.count, m_SlabBlocks * m_Z.width))
    , m_Margin(RoundUp(problem.extent.nx / 2, Padding))
    , m_RowPitch(RoundUp(problem.window.whole.nx, Padding) + 2 * m_Margin + Padding)
    , m_Levels(SpanPlan::LevelsFor(problem.extent.nx))
    , m_Terms(SpanPlan::Terms(problem.extent.nx, -m_RowPitch))
    , m_Narrow(NarrowRowFor(problem.output))
    , m_Scratch(context.Threads())
  {}

  void
  Run()
  {
    if (m_IsFlat)
    {
      m_Context.BeginPhase(1);
      FinishBlocks(m_Z, m_AddPixels, m_Problem.input.Data(), 0, 1);
      return;
    }
    for (int64_t block = 0; block < m_Z.Blocks(); block += m_SlabBlocks)
    {
      const int64_t blocks = std::min(m_SlabBlocks, m_Z.Blocks() - block);
      const int64_t begin = m_Z.Begin(block);
      const int64_t end = m_Z.Begin(block + blocks);
      m_Context.BeginPhase(static_cast<double>(begin + end) / static_cast<double>(2 * m_Z.count));
      SumZ(block, blocks);
      m_Context.BeginPhase(static_cast<double>(end) / static_cast<double>(m_Z.count));
      FinishBlocks(m_Y, AddRow<TSum, TSum>, m_Slab.Data(), begin, end);
    }
  }

private:
  /** `sums` has a spare row for each level, and then the rows of a block. */
  struct Scratch
  {
    std::vector<TSum>   sums;
    std::vector<double> means;
  };

  void
  SumZ(int64_t firstBlock, int64_t blocks)
  {
    const int64_t slice = m_Problem.window.whole.Slice();
    const int64_t groups = DivideUp(slice, Columns);
    const int64_t grain = DivideUp(VoxelsPerTask, std::min(slice, Columns) * m_Z.width);
    ParallelRanges(m_Context, groups * blocks, grain, [&](int64_t begin, int64_t end) {
      HWY_ALIGN TSum spare[Columns] = {};
      for (int64_t item = begin; item < end; ++item)
      {
        const int64_t column = item % groups * Columns;
        RowLine<TSum> line{ m_AddPixels,
                            m_Problem.input.Data(),
                            column,
                            slice,
                            m_Slab.Data() + column,
                            m_Z.Begin(firstBlock),
                            m_SlicePitch,
                            std::min(Columns, slice - column),
                            spare };
        m_Z.SumBlock(firstBlock + item / groups, line);
      }
    });
  }

  /** Sums the rows of some slices along an axis, and finishes them. `input` starts at the first of those slices. */
  void
  FinishBlocks(const BlockAxis &                   axis,
               typename RowLine<TSum>::AddFunction add,
               const void *                        input,
               int64_t                             firstZ,
               int64_t                             endZ)
  {
    const int64_t nx = m_Problem.window.whole.nx;
    const int64_t items = (endZ - firstZ) * axis.Blocks();
    const int64_t grain = DivideUp(VoxelsPerTask, nx * axis.width);
    ParallelFor(m_Context, DivideUp(items, grain), [&](int64_t task, int worker) {
      Scratch & scratch = m_Scratch[worker];
      scratch.means.resize(m_RowPitch);
      scratch.sums.resize((m_Levels + std::min(axis.width, axis.count)) * m_RowPitch + Padding);
      void * start = scratch.sums.data();
      size_t room = scratch.sums.size() * sizeof(TSum);
      auto * spare = static_cast<TSum *>(std::align(HWY_MAX_BYTES, 1, start, room));
      TSum * rows = spare + m_Levels * m_RowPitch + m_Margin;
      for (int64_t item = task * grain; item < std::min(items, (task + 1) * grain); ++item)
      {
        const int64_t z = item / axis.Blocks();
        const int64_t block = item % axis.Blocks();
        const int64_t firstY = axis.Begin(block);
        RowLine<TSum> line{ add, input, z * m_SlicePitch, nx, rows, firstY, m_RowPitch, nx, spare };
        axis.SumBlock(block, line);
        FinishRows(rows, axis.Begin(block + 1) - firstY, (firstZ + z) * axis.count + firstY, scratch.means.data());
      }
    });
  }

  /** Sums along x and divides. A row is level 0, and its other levels overwrite the rows before it, which are done. */
  void
  FinishRows(TSum * rows, int64_t count, int64_t firstRow, double * means) const
  {
    const Window & window = m_Problem.window;
    const int64_t  radius = m_Problem.extent.nx / 2;
    for (TSum * row = rows; row < rows + count * m_RowPitch; row += m_RowPitch)
    {
      std::fill_n(row - radius, radius, row[0]);
      std::fill_n(row + window.whole.nx, radius, row[window.whole.nx - 1]);
    }
    for (int64_t y = 0; y < count; ++y)
    {
      TSum * levels = rows + y * m_RowPitch + window.corner.x - radius;
      for (int level = 1; level < m_Levels; ++level)
      {
        const int64_t spans = window.size.nx + 2 * radius - SpanPlan::Span(level) + 1;
        SumSpans(levels - (level - 1) * m_RowPitch, SpanPlan::Span(level - 1), spans, levels - level * m_RowPitch);
      }
      Divide(levels, firstRow + y, means);
    }
  }

  void
  Divide(const TSum * levels, int64_t number, double * means) const
  {
    const Window & window = m_Problem.window;
    const int64_t  count = window.size.nx;
    const Pixels   row = m_Problem.output + number * count;
    const double   divisor = VolumeOf(m_Problem.extent);
    if (!(row.Type() == ElementType::Of<float>()) || count < Padding)
    {
      DivideSums(levels, m_Terms, divisor, count, means);
      m_Narrow(means, count, row.Data(), 0);
      return;
    }
    if constexpr (std::is_integral_v<TSum>)
    {
      if (divisor * (1 << (8 * m_Problem.input.Type().bytes)) <= 0x1p24)
      {
        DivideToFloats<float>(levels, m_Terms, divisor, count, row.As<float>(), nullptr);
        return;
      }
    }
    const Voxel     next{ window.corner.x, 0, m_Z.first + number + 2 * m_Z.width - 2 }; // The next block reads it.
    const Lookahead lookahead(m_Problem.input, m_Problem.output, window, next, { 0, 0, number });
    DivideToFloats<double>(levels, m_Terms, divisor, count, row.As<float>(), m_IsFlat ? &lookahead : nullptr);
  }

  Context &                           m_Context;
  const MeanProblem &                 m_Problem;
  typename RowLine<TSum>::AddFunction m_AddPixels;
  BlockAxis                           m_Y;
  BlockAxis                           m_Z;
  int64_t                             m_SlicePitch;
  int64_t                             m_SlabBlocks;
  bool                        m_IsFlat; ///< Whether each slice is one row, so that the sums along z need no slab.
  Buffer<TSum>                m_Slab;
  int64_t                     m_Margin;
  int64_t                     m_RowPitch;
  int                         m_Levels;
  std::vector<int64_t>        m_Terms;
  decltype(&NarrowRow<float>) m_Narrow;
  std::vector<Scratch>        m_Scratch;
};

template <typename TSum, typename TTypes>
void
FilterWith(Context & context, const MeanProblem & problem, TTypes types)
{
  typename RowLine<TSum>::AddFunction add = nullptr;
  problem.input.Visit(types, [&](auto * pixels) { add = AddRow<TSum, Pointee<decltype(pixels)>>; });
  SlabFilter<TSum>(context, problem, add).Run();
}
} // namespace

void
AverageSlabs(Context & context, const MeanProblem & problem)
{
  if (problem.SumsFitInt32())
  {
    FilterWith<int32_t>(context, problem, TypeList<uint8_t, int16_t, uint16_t>{});
  }
  else
  {
    FilterWith<double>(context, problem, PixelTypes{});
  }
}
} // namespace cudaseg::neighbourhood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::neighbourhood
{
HWY_EXPORT(AverageSlabs);

void
Run(Cpu cpu, const MeanProblem & problem)
{
  HWY_DYNAMIC_DISPATCH(AverageSlabs)(cpu.context, problem);
}
} // namespace cudaseg::neighbourhood
#endif
