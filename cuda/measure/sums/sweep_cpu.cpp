// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/runtime/parallel.h"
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
FindMasks(const Piece & piece, const Span & span, SpanMasks & masks)
{
  static constexpr T Zeros[SpanPixels] = {};
  const T * const    labels = static_cast<const T *>(piece.labels) + span.index;
  if (span.index + SpanPixels > piece.box.size.Count())
  {
    FindMasksByRule(piece, span, masks);
    return;
  }
  masks.labelled = Differences(labels, Zeros);
  const int directions = masks.labelled != 0 ? piece.directions : 0;
  CUDASEG_UNROLLED
  for (int direction = 0; direction < VolumeDirections; ++direction)
  {
    if (direction >= directions)
    {
      return;
    }
    const uint32_t outside = piece.Outside(span, direction);
    const int64_t  offset = piece.OffsetOf(direction);
    if (outside != ~0U && span.index + offset < 0)
    {
      FindMasksByRule(piece, span, masks);
      return;
    }
    masks.differs[direction] = outside == ~0U ? outside : outside | Differences(labels, labels + offset);
  }
}

template <typename TRule>
HWY_INLINE void
SweepSpans(const TRule & given, const LabelCoding & coding, int64_t first, int64_t end, RecordStore::Shard & shard)
{
  const TRule rule = given; // Stores to records cannot alias a local, so its fields stay in registers.
  const int   bytes = rule.piece.labelBytes;
  const auto  findMasks = bytes == 1   ? FindMasks<uint8_t>
                          : bytes == 2 ? FindMasks<uint16_t>
                          : bytes == 4 ? FindMasks<uint32_t>
                                       : FindMasks<uint64_t>;
  SpanMasks   masks{};
  for (int64_t number = first; number < end; ++number)
  {
    const Span span = rule.piece.SpanAt(number);
    findMasks(given.piece, span, masks);
    if (masks.labelled == 0)
    {
      continue;
    }
    rule.ForEachItem(span, masks, [&](const Item & item) {
      if (Key key = item.key; coding.Decode(key))
      {
        rule.template Add<PlainAdder>(span, masks, item, shard.Find<TRule::KeyWords>(key));
      }
    });
  }
}

HWY_FLATTEN void
SweepLabels(const LabelRule & rule, const LabelCoding & coding, int64_t first, int64_t end, RecordStore::Shard & shard)
{
  SweepSpans(rule, coding, first, end, shard);
}

HWY_FLATTEN void
SweepContacts(const ContactRule &  rule,
              const LabelCoding &  coding,
              int64_t              first,
              int64_t              end,
              RecordStore::Shard & shard)
{
  SweepSpans(rule, coding, first, end, shard);
}
} // namespace cudaseg::measure::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::measure
{
HWY_EXPORT(SweepLabels);
HWY_EXPORT(SweepContacts);

namespace
{
/** Tasks are long, because a label that two threads meet has a record in the shard of each. */
template <typename TRule, typename TSweepSpans>
void
SweepInTasks(Context & context, const TRule & rule, const LabelCoding & coding, RecordStore & store, TSweepSpans sweep)
{
  constexpr int64_t TasksForThread = 4;
  const int64_t     spans = rule.piece.Spans();
  const int64_t     grain = std::clamp<int64_t>(DivideUp(spans, TasksForThread * context.Threads()), 1 << 10, 1 << 17);
  const int64_t     tasks = DivideUp(spans, grain);
  store.ShareAmong(static_cast<int>(std::min<int64_t>(context.Threads(), tasks)));
  ParallelFor(context, tasks, [&](int64_t task, int worker) {
    sweep(rule, coding, task * grain, std::min(spans, (task + 1) * grain), store.ShardOf(worker));
  });
}
} // namespace

void
Sweep(Cpu cpu, const LabelRule & rule, const LabelCoding & coding, RecordStore & store)
{
  SweepInTasks(cpu.context, rule, coding, store, HWY_DYNAMIC_POINTER(SweepLabels));
}

void
Sweep(Cpu cpu, const ContactRule & rule, const LabelCoding & coding, RecordStore & store)
{
  SweepInTasks(cpu.context, rule, coding, store, HWY_DYNAMIC_POINTER(SweepContacts));
}
} // namespace cudaseg::measure
#endif
