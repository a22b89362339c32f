// SPDX-License-Identifier: Apache-2.0
#include "watershed/descent/descent.h"
#include "watershed/phases.h"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "watershed/descent/descent_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::watershed::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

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
  {}

  /** Returns a word for each span of the slab, with a bit for each voxel that still has a pointer. */
  HWY_FLATTEN std::vector<uint32_t>
              SweepSlab(int64_t firstRow, int64_t endRow) const
  {
    const Shape & shape = m_Flow.shape;
    for (int64_t row = firstRow; row < endRow; ++row)
    {
      Start(row, row - firstRow);
    }
    const int64_t first = firstRow * shape.nx;
    const int64_t end = first + (endRow - firstRow) * shape.nx / SpanVoxels * SpanVoxels;
    for (int64_t i = end - SpanVoxels; i >= first; i -= SpanVoxels)
    {
      Prefetch(i - PrefetchDistance);
      Jump(i, first, end);
    }
    std::vector<uint32_t> pointers;
    pointers.reserve((end - first) / SpanVoxels + 1);
    for (int64_t i = first; i < end; i += SpanVoxels)
    {
      Prefetch(i + PrefetchDistance);
      Jump(i, first, end);
      pointers.push_back(PointersIn(m_Labels + i));
    }
    pointers.push_back((uint32_t{ 1 } << (endRow * shape.nx - end)) - 1);
    return pointers;
  }

  /** Follows the pointers that SweepSlab has left in the spans from voxel `first` on. */
  HWY_FLATTEN void
  Chase(int64_t first, const uint32_t * pointers, int64_t spans) const
  {
    for (int64_t span = 0; span < spans; ++span)
    {
      for (uint32_t bits = pointers[span]; bits != 0; bits &= bits - 1)
      {
        ChaseOne(m_Labels + first + span * SpanVoxels + LowestBit(bits));
      }
    }
  }

  static constexpr int SpanVoxels = 32;

private:
  static constexpr int ShiftedVoxels = 1024;
  static constexpr int PrefetchDistance = 2048;

  /** A mask to select with. Compilers turn `?:` here into a branch, which is mispredicted at every other voxel. */
  static TLabel
  OnlyIf(bool condition)
  {
    return static_cast<TLabel>(TLabel{} - condition);
  }

  /** Calls `body(d, x)` for vectors that cover 0 .. length - 1. The last may overlap the one before. */
  template <typename TBody>
  static HWY_INLINE void
  ForEachVector(int64_t length, const TBody & body)
  {
    const hn::ScalableTag<TLabel> d;
    const auto                    lanes = static_cast<int64_t>(hn::Lanes(d));
    for (int64_t x = 0; length >= lanes && x < length; x += lanes)
    {
      body(d, std::min(x, length - lanes));
    }
    for (int64_t x = 0; length < lanes && x < length; ++x)
    {
      body(hn::CappedTag<TLabel, 1>(), x);
    }
  }

  template <typename D>
  static HWY_INLINE hn::Vec<D>
                    LoadSteps(D d, const Code * codes)
  {
    return hn::And(hn::PromoteTo(d, hn::LoadU(hn::Rebind<Code, D>(), codes)), hn::Set(d, StepBits));
  }

  /** Gives the minima of a row their labels, and masked voxels 0. A voxel that steps to the row or the slice before
   * takes the entry that is there, if it is in the slab, and any other gets a pointer one step on. None of that needs a
   * gather. */
  void
  Start(int64_t row, int64_t rowsBefore) const
  {
    const Shape &             shape = m_Flow.shape;
    const int64_t             begin = row * shape.nx;
    const Code * HWY_RESTRICT codes = m_Flow.codes + begin;
    TLabel *                  labels = m_Labels + begin;
    const bool                hasRow = rowsBefore >= 1;
    const bool                hasSlice = rowsBefore >= shape.ny;
    const TLabel *            rowBefore = labels - (hasRow ? shape.nx : 0);
    const TLabel *            sliceBefore = labels - (hasSlice ? shape.Slice() : 0);
    const auto                nx = static_cast<TLabel>(shape.nx);
    const auto                slice = static_cast<TLabel>(shape.Slice());
    const auto                corner = static_cast<TLabel>(begin - shape.Slice() - shape.nx - 1);
    const TLabel              toRow = hasRow ? StepCode(0, -1, 0) : 0xff;
    const TLabel              toSlice = hasSlice ? StepCode(0, 0, -1) : 0xff;
    const TLabel              stays = m_HasStays ? Stay : 0xff;
    ForEachVector(shape.nx, [&](auto d, int64_t x) HWY_ATTR {
      const auto step = LoadSteps(d, codes + x);
      const auto three = hn::Set(d, 3);
      const auto alongRow = hn::Add(hn::Iota(d, static_cast<TLabel>(corner + x)), hn::And(step, three));
      const auto across = hn::Add(hn::Mul(hn::And(hn::ShiftRight<2>(step), three), hn::Set(d, nx)),
                                  hn::Mul(hn::ShiftRight<4>(step), hn::Set(d, slice)));
      const auto pointer = hn::Xor(hn::Add(alongRow, across), hn::Set(d, PointerTo<TLabel>(0)));
      auto       entry = hn::IfThenElse(hn::Lt(step, hn::Set(d, FirstState)), pointer, hn::Zero(d));
      entry = hn::IfThenElse(hn::Eq(step, hn::Set(d, toRow)), hn::LoadU(d, rowBefore + x), entry);
      entry = hn::IfThenElse(hn::Eq(step, hn::Set(d, toSlice)), hn::LoadU(d, sliceBefore + x), entry);
      hn::StoreU(hn::IfThenElse(hn::Eq(step, hn::Set(d, stays)), hn::LoadU(d, labels + x), entry), d, labels + x);
      __builtin_prefetch(labels + x + PrefetchDistance / 4, 1);
    });
    m_Minima.PaintRow(row, labels);
    for (int64_t x = 1; x + 1 < shape.nx; x += ShiftedVoxels)
    {
      PullAlongRow(codes + x, labels + x, static_cast<int>(std::min<int64_t>(ShiftedVoxels, shape.nx - 1 - x)));
    }
  }

  /** Twice, gives each voxel that steps along the row the entry of that neighbour. */
  static void
  PullAlongRow(const Code * HWY_RESTRICT codes, TLabel * HWY_RESTRICT labels, int length)
  {
    const auto pull = [&](const TLabel * HWY_RESTRICT from, TLabel * HWY_RESTRICT to) HWY_ATTR {
      ForEachVector(length, [&](auto d, int64_t x) HWY_ATTR {
        const auto step = LoadSteps(d, codes + x);
        const auto entry = hn::IfThenElse(
          hn::Eq(step, hn::Set(d, StepCode(1, 0, 0))), hn::LoadU(d, from + x + 1), hn::LoadU(d, from + x));
        hn::StoreU(
          hn::IfThenElse(hn::Eq(step, hn::Set(d, StepCode(-1, 0, 0))), hn::LoadU(d, from + x - 1), entry), d, to + x);
      });
    };
    TLabel once[ShiftedVoxels + 2];
    once[0] = labels[-1];
    once[length + 1] = labels[length];
    pull(labels, once + 1);
    pull(once + 1, labels);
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

  uint32_t
  PointersIn(const TLabel * span) const
  {
    const hn::CappedTag<TLabel, SpanVoxels> d;
    uint32_t                                bits = 0;
    for (size_t lane = 0; lane < SpanVoxels; lane += hn::Lanes(d))
    {
      bits |= static_cast<uint32_t>(hn::BitsFromMask(d, hn::Gt(hn::LoadU(d, span + lane), hn::Set(d, m_Basins))))
              << lane;
    }
    return bits;
  }

  void
  ChaseOne(TLabel * at) const
  {
    TLabel pointer = Atomic<Cpu>::Load(at);
    TLabel label = pointer;
    while (label > m_Basins)
    {
      label = Atomic<Cpu>::Load(m_Labels + TargetOf(label));
    }
    // Labelling the whole path keeps the time linear.
    for (; pointer > m_Basins; pointer = Atomic<Cpu>::Load(at))
    {
      Atomic<Cpu>::Store(at, label);
      at = m_Labels + TargetOf(pointer);
    }
  }

  Flow              m_Flow;
  RunLabels<TIndex> m_Minima;
  TLabel            m_Basins;
  bool              m_HasStays;
  TLabel *          m_Labels;
};

template <typename TIndex, typename TLabel>
void
Sweep(Context &                 context,
      const Flow &              flow,
      const RunLabels<TIndex> & runs,
      const Minima &            minima,
      TLabel *                  labels,
      int64_t                   slabDepth)
{
  const Sweeper<TIndex, TLabel> sweeper(flow, runs, static_cast<TLabel>(minima.largestLabel), minima.hasStays, labels);
  const Shape &                 shape = flow.shape;
  const int64_t                 slabRows = std::min(slabDepth, shape.nz) * shape.ny;
  std::vector<std::vector<uint32_t>> pointers(DivideUp(shape.Rows(), slabRows));
  ParallelRanges(context, shape.Rows(), slabRows, [&](int64_t begin, int64_t end) {
    pointers[begin / slabRows] = sweeper.SweepSlab(begin, end);
  });
  constexpr int64_t SpansInTask = 4096;
  const int64_t     tasksInSlab = DivideUp(static_cast<int64_t>(pointers[0].size()), SpansInTask);
  ParallelFor(context, tasksInSlab * static_cast<int64_t>(pointers.size()), [&](int64_t task, int) {
    const std::vector<uint32_t> & spans = pointers[task / tasksInSlab];
    const int64_t                 first = std::min<int64_t>(task % tasksInSlab * SpansInTask, spans.size());
    sweeper.Chase(task / tasksInSlab * slabRows * shape.nx + first * sweeper.SpanVoxels,
                  spans.data() + first,
                  std::min<int64_t>(SpansInTask, spans.size() - first));
  });
}

void
JumpAll(Context & context, Pixels output, const Flow & flow, const Minima & minima, int64_t slabDepth)
{
  output.Visit(LabelTypes{}, [&](auto * labels) {
    std::visit([&](const auto & runs) { Sweep(context, flow, runs, minima, labels, slabDepth); }, minima.labels);
  });
}
} // namespace cudaseg::watershed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::watershed
{
HWY_EXPORT(JumpAll);

namespace
{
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
  HWY_DYNAMIC_DISPATCH(JumpAll)(cpu.context, problem.labels, flow, minima, depth);
}
} // namespace cudaseg::watershed
#endif
