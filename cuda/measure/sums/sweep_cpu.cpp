// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/runtime/parallel.h"
#include "measure/sums/running_sums.h"
#include "measure/sums/sweep.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measure/sums/sweep_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::measure::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** A bit for each of a span's labels that is not the same in both arrays. */
template <typename T>
HWY_INLINE uint32_t
Differences(const T * a, const T * b)
{
  const hn::CappedTag<T, SpanPixels> d;
  uint64_t                           same = 0;
  for (size_t i = 0; i < SpanPixels; i += hn::Lanes(d))
  {
    same |= hn::BitsFromMask(d, hn::Eq(hn::LoadU(d, a + i), hn::LoadU(d, b + i))) << i;
  }
  return ~static_cast<uint32_t>(same);
}

/** The masks by the rule itself, for the few spans where whole vectors would reach outside the array. */
HWY_NOINLINE void
FindMasksByRule(const Piece & piece, const Span & span, SpanMasks & masks)
{
  masks = {};
  for (int pixel = 0; pixel < span.length; ++pixel)
  {
    masks.labelled |= uint32_t{ piece.LabelAt(span.index + pixel) != 0 } << pixel;
    for (int direction = 0; direction < piece.directions; ++direction)
    {
      masks.differs[direction] |= uint32_t{ piece.Differs(span, pixel, direction) } << pixel;
    }
  }
}

/** Vectors may run on into the next row, whose bits are ignored. A span without labels gets only `labelled`. */
template <typename T>
HWY_NOINLINE HWY_FLATTEN void
FindMasks(const Piece & given, const Span & span, SpanMasks & masks)
{
  static constexpr T Zeros[SpanPixels] = {};
  const Piece        piece = given;
  const auto [x, y, z] = span.start;
  if (span.index + SpanPixels > piece.box.size.Count() || (x == 0 && y <= 1 && z <= 1))
  {
    FindMasksByRule(given, span, masks);
    return;
  }
  const T * const labels = static_cast<const T *>(piece.labels) + span.index;
  masks.labelled = Differences(labels, Zeros);
  if (masks.labelled == 0)
  {
    return;
  }
  const uint32_t leftmost = piece.Outside(span, 0);
  const uint32_t rightmost = x + span.length == piece.box.size.nx ? 1U << (span.length - 1) : 0;
  const auto     findAll = [&](const auto & hasRow) HWY_ATTR {
    CUDASEG_UNROLLED
    for (int direction = 0; direction < VolumeDirections; ++direction)
    {
      if ((direction == 1 || direction == AxisDirections || direction == SliceDirections) &&
          direction == piece.directions)
      {
        return;
      }
      const Voxel    step = StepOf(direction);
      const uint32_t outside = step.x < 0 ? leftmost : step.x > 0 ? rightmost : 0;
      masks.differs[direction] =
        hasRow(direction) ? outside | Differences(labels, labels + piece.OffsetOf(direction)) : ~0U;
    }
  };
  if (y > 0 && y + 1 < piece.box.size.ny && (z > 0 || piece.directions == 1)) // Most rows have all their neighbours.
  {
    findAll([](int) { return true; });
  }
  else
  {
    findAll([&](int direction) { return piece.Outside(span, direction) != ~0U; });
  }
}

template <typename TRule>
HWY_NOINLINE HWY_FLATTEN void
SweepSpans(const TRule & given, const LabelCoding & coding, int64_t first, int64_t end, RecordStore::Shard & shard)
{
  const TRule    rule = given; // Stores to records cannot alias a local, so its fields stay in registers.
  const int      bytes = rule.piece.labelBytes;
  const auto     findMasks = bytes == 1   ? FindMasks<uint8_t>
                             : bytes == 2 ? FindMasks<uint16_t>
                             : bytes == 4 ? FindMasks<uint32_t>
                                          : FindMasks<uint64_t>;
  constexpr bool HasOnlyMeans = std::is_same_v<TRule, MeanRule>;
  RunningSums    sums(HasOnlyMeans ? rule.piece.bandCount : 0);
  SpanMasks      masks{};
  Span           span = rule.piece.SpanAt(first);
  for (int64_t number = first; number < end; ++number, span = rule.piece.SpanAfter(span))
  {
    findMasks(given.piece, span, masks);
    if (masks.labelled == 0)
    {
      continue;
    }
    if constexpr (HasOnlyMeans)
    {
      sums.Read(rule.piece, span, masks.differs[0]);
    }
    rule.ForEachItem(span, masks, [&](const Item & item) {
      if (Key key = item.key; coding.Decode(key))
      {
        uint64_t * const record = shard.Find<TRule::KeyWords>(key);
        if constexpr (HasOnlyMeans)
        {
          rule.template AddFrom<PlainAdder>(sums, span, item, record);
        }
        else
        {
          rule.template Add<PlainAdder>(span, masks, item, record);
        }
      }
    });
  }
}

void
SweepTask(const Rule & rule, const LabelCoding & coding, int64_t first, int64_t end, RecordStore::Shard & shard)
{
  std::visit([&](const auto & typed) { SweepSpans(typed, coding, first, end, shard); }, rule);
}
} // namespace cudaseg::measure::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::measure
{
HWY_EXPORT(SweepTask);

void
Sweep(Cpu cpu, const Rule & rule, const LabelCoding & coding, RecordStore & store)
{
  // Tasks are long, because a label that two threads meet has a record in the shard of each.
  constexpr int64_t TasksForThread = 4;
  const int         threads = cpu.context.Threads();
  const int64_t     spans = std::visit([](const auto & typed) { return typed.piece.Spans(); }, rule);
  const int64_t     grain = std::clamp<int64_t>(DivideUp(spans, TasksForThread * threads), 1 << 10, 1 << 17);
  const int64_t     tasks = DivideUp(spans, grain);
  store.ShareAmong(static_cast<int>(std::min<int64_t>(threads, tasks)));
  ParallelFor(cpu.context, tasks, [&](int64_t task, int worker) {
    HWY_DYNAMIC_DISPATCH(SweepTask)(
      rule, coding, task * grain, std::min(spans, (task + 1) * grain), store.ShardOf(worker));
  });
}
} // namespace cudaseg::measure
#endif
