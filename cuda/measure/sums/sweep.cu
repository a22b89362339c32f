// SPDX-License-Identifier: Apache-2.0
// The GPU takes the spans in batches. For each it finds the masks, gives every key a record, adds the items to those
// with atomics, and hands the records to the store on the host. No pixel leaves the device.

#include "measure/sums/sweep.h"

#include "cudaseg/primitives/for_each.cuh"
#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/memory.h"
#include "primitives/atomic.cuh"

namespace cudaseg::measure
{
namespace
{
static_assert(SpanPixels == WarpSize);

/** Some consecutive spans, with their masks. */
struct Batch
{
  Piece      piece;
  int64_t    first;
  int64_t    count;
  uint32_t * masks; ///< `labelled` of every span, and then `differs` of every span for one direction after another.

  __device__ SpanMasks
  MasksOf(int64_t span) const
  {
    SpanMasks result{ masks[span] };
#pragma unroll
    for (int direction = 0; direction < VolumeDirections; ++direction)
    {
      if (direction < piece.directions && result.labelled != 0)
      {
        result.differs[direction] = masks[(direction + 1) * count + span];
      }
    }
    return result;
  }
};

/** A warp takes a span, and each lane votes for one pixel. */
__global__ void
FindMasks(Batch batch)
{
  const int lane = static_cast<int>(threadIdx.x) % WarpSize;
  for (int64_t number = GlobalThread() / WarpSize; number < batch.count; number += GlobalThreads() / WarpSize)
  {
    const Piece &  piece = batch.piece;
    const Span     span = piece.SpanAt(batch.first + number);
    const bool     isInside = lane < span.length;
    const uint32_t labelled = __ballot_sync(FullWarp, isInside && piece.LabelAt(span.index + lane) != 0);
    uint32_t       kept = labelled; // Lane 0 keeps this mask, and each further lane that of a direction.
#pragma unroll
    for (int direction = 0; direction < VolumeDirections; ++direction)
    {
      if (direction < piece.directions && labelled != 0)
      {
        const uint32_t differs = __ballot_sync(FullWarp, isInside && piece.Differs(span, lane, direction));
        kept = lane == direction + 1 ? differs : kept;
      }
    }
    if (lane <= piece.directions)
    {
      batch.masks[lane * batch.count + number] = kept;
    }
  }
}

/** A hash table that numbers the keys of a batch.
 *
 * A pair of 64-bit labels is too long for one atomic. So a slot holds a ticket, which names the first item that came
 * with the key, and keys are compared by reading the labels there. Which item comes first is a race, and so is the
 * numbering. Neither matters, because the store sorts the records by their keys. */
struct KeyTable
{
  /** All threads inside a large region would wait for the same few atomics. So runs that fill their span are spread
   * over this many records of their label, which the store merges. */
  static constexpr uint64_t Copies = 16;
  static constexpr uint64_t Axes = 4;

  uint64_t * tickets; ///< 0 in an empty slot.
  uint32_t * numbers; ///< The record of each slot that is taken.
  uint32_t * count;   ///< If it ends above `mostKeys`, the batch was too large and the table is incomplete.
  uint32_t   mostKeys;
  int        bits; ///< There are 2^bits slots, which is at least twice `mostKeys`.

  __device__ static uint64_t
  TicketOf(const Span & span, const Item & item)
  {
    const uint64_t copy = item.length == SpanPixels ? span.start.y % Copies : 0;
    return ((span.index + item.first + 1) * Axes + item.axis) * Copies + copy;
  }

  /** Gives the slot of an item's key, and takes one for it if `VClaims`. */
  template <bool VClaims, typename TRule>
  __device__ uint32_t
  Find(const TRule & rule, const Key & key, uint64_t ticket) const
  {
    constexpr uint64_t Golden = 0x9e3779b97f4a7c15;
    const uint64_t     copy = ticket % Copies;
    auto               slot = static_cast<uint32_t>((key.first + (key.second + copy) * Golden) * Golden >> (64 - bits));
    for (uint32_t left = 1U << bits; left > 0; --left, slot = (slot + 1) & ((1U << bits) - 1))
    {
      uint64_t held = VClaims ? Atomic<Gpu>::Load(&tickets[slot]) : tickets[slot];
      if (VClaims && held == 0)
      {
        held = Atomic<Gpu>::CompareAndSwap(&tickets[slot], uint64_t{}, ticket);
        if (held == 0)
        {
          numbers[slot] = Atomic<Gpu>::Add(count, 1U);
          break;
        }
      }
      const auto index = static_cast<int64_t>(held / Copies / Axes - 1);
      if ((held % Copies == copy && rule.KeyAt(index, static_cast<int>(held / Copies % Axes)) == key) ||
          (VClaims && Atomic<Gpu>::Load(count) > mostKeys))
      {
        break;
      }
    }
    return slot;
  }
};

template <typename TRule>
struct ClaimKeys
{
  TRule    rule;
  Batch    batch;
  KeyTable table;

  __device__ void
  operator()(int64_t number) const
  {
    const Span span = rule.piece.SpanAt(batch.first + number);
    rule.ForEachItem(span, batch.MasksOf(number), [&](const Item & item) {
      table.Find<true>(rule, item.key, KeyTable::TicketOf(span, item));
    });
  }
};

/** A TermSum cannot shift its digits while others add to them. So this adder only finds its highest place. */
struct AtomicAdder
{
  __device__ static void
  Add(uint64_t & sum, uint64_t value)
  {
    if (value != 0)
    {
      Atomic<Gpu>::Add(&sum, value);
    }
  }

  __device__ static void
  Add(WideSum & sum, uint64_t value)
  {
    if (value != 0 && Atomic<Gpu>::Add(&sum.low, value) + value < value)
    {
      Add(sum.high, 1);
    }
  }

  template <int VTerms>
  __device__ static void
  Add(TermSum & sum, const Terms<VTerms> & terms)
  {
    Raise(sum.top, terms.Top());
  }

  /** The field only rises, so a stale reading can cost an atomic but cannot lose a value. */
  template <typename T>
  __device__ static void
  Raise(T & greatest, T value)
  {
    using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
    if (value > Atomic<Gpu>::Load(&greatest))
    {
      atomicMax(reinterpret_cast<Word *>(&greatest), Word{ value });
    }
  }
};

/** For a second pass, which adds the digits of each TermSum and nothing else. */
struct DigitAdder
{
  template <int VTerms>
  __device__ static void
  Add(TermSum & sum, const Terms<VTerms> & terms)
  {
    terms.Cut(sum, [&](int place, int64_t digit) { AtomicAdder::Add(sum.digits[place], digit); });
  }

  template <typename TSum>
  __device__ static void
  Add(TSum &, uint64_t)
  {}

  template <typename T>
  __device__ static void
  Raise(T &, T)
  {}
};

template <typename TRule, typename TAdder>
struct AddItems
{
  TRule      rule;
  Batch      batch;
  KeyTable   table;
  uint64_t * records;
  int64_t    words;

  __device__ void
  operator()(int64_t number) const
  {
    const Span      span = rule.piece.SpanAt(batch.first + number);
    const SpanMasks masks = batch.MasksOf(number);
    rule.ForEachItem(span, masks, [&](const Item & item) {
      const uint64_t   ticket = KeyTable::TicketOf(span, item);
      const uint32_t   slot = table.Find<false>(rule, item.key, ticket);
      uint64_t * const record = records + table.numbers[slot] * words;
      if (table.tickets[slot] == ticket) // Just one item has this ticket, and it writes the key.
      {
        record[0] = item.key.first;
        if constexpr (TRule::KeyWords > 1)
        {
          record[1] = item.key.second;
        }
      }
      rule.template Add<TAdder>(span, masks, item, record);
    });
  }
};

/** Copies the records to the host a part at a time, and merges them into the store. */
void
HandOver(Context &                context,
         const Buffer<uint64_t> & records,
         int                      keyWords,
         const LabelCoding &      coding,
         RecordStore &            store)
{
  const int64_t words = store.Words();
  const auto partWords = static_cast<int64_t>(std::min<uint64_t>(store.MemoryBytes() / 8, 4 << 20) / sizeof(uint64_t));
  const int64_t         step = std::min(std::max<int64_t>(partWords / words, 1) * words, records.Count());
  std::vector<uint64_t> part(step);
  for (int64_t first = 0; first < records.Count(); first += step)
  {
    const int64_t count = std::min(step, records.Count() - first);
    context.CopyOut(part.data(), records.Data() + first, count * sizeof(uint64_t));
    for (uint64_t * record = part.data(); record < part.data() + count; record += words)
    {
      if (Key key{ record[0], keyWords > 1 ? record[1] : 0 }; coding.Decode(key))
      {
        record[0] = key.first;
        record[1] = keyWords > 1 ? key.second : record[1];
        store.Merge(record);
      }
    }
  }
}

template <typename TRule>
void
SweepInBatches(Gpu gpu, TRule rule, const LabelCoding & coding, RecordStore & store)
{
  constexpr int64_t KeysInSpan = TRule::KeyWords > 1 ? AxisDirections * SpanPixels : SpanPixels;
  constexpr int64_t Largest = 1 << 20;
  constexpr int64_t SlotBytes = 4 * (sizeof(uint64_t) + sizeof(uint32_t)); // A key has up to four slots.
  Context &         context = gpu.context;
  const int64_t     spans = rule.piece.Spans();
  if (spans <= 0)
  {
    return;
  }
  const std::vector<Band> bands(rule.piece.bands, rule.piece.bands + rule.piece.bandCount);
  const Buffer<Band>      deviceBands(context, bands);
  rule.piece.bands = deviceBands.Data();

  // The masks and the records may each take a quarter of what is free.
  const auto    share = static_cast<int64_t>(std::min(store.MemoryBytes(), UsableDeviceMemory() / 4));
  const int64_t words = store.Words();
  const int64_t maskWords = rule.piece.directions + 1;
  int64_t       batchSpans = std::clamp<int64_t>(share / (4 * maskWords), 1, std::min(spans, Largest));
  const int64_t mostKeys =
    std::clamp(share / (8 * words + SlotBytes), KeysInSpan, std::min(batchSpans * KeysInSpan, Largest));
  int bits = 1;
  while (int64_t{ 1 } << bits < 2 * mostKeys)
  {
    ++bits;
  }
  const Buffer<uint32_t> masks(context, maskWords * batchSpans);
  const Buffer<uint32_t> numbers(context, int64_t{ 1 } << bits);
  Buffer<uint64_t>       tickets(context, int64_t{ 1 } << bits);
  Buffer<uint32_t>       count(context, 1);
  const KeyTable         table{ tickets.Data(), numbers.Data(), count.Data(), static_cast<uint32_t>(mostKeys), bits };

  for (int64_t first = 0; first < spans;)
  {
    context.Tick(static_cast<double>(first) / static_cast<double>(spans));
    const Batch batch{ rule.piece, first, std::min(batchSpans, spans - first), masks.Data() };
    tickets.Zero();
    count.Zero();
    Launch(gpu, "measure: masks", FindMasks, GridFor(batch.count * WarpSize), batch);
    ForEachCostly(gpu, "measure: keys", batch.count, ClaimKeys<TRule>{ rule, batch, table });
    const int64_t keys = context.Read(count.Data());
    if (keys > mostKeys) // A single span always fits, so this ends.
    {
      batchSpans = batch.count / 2;
      continue;
    }
    first += batch.count;
    if (keys == 0)
    {
      continue;
    }
    Buffer<uint64_t> records(context, keys * words);
    records.Zero();
    ForEachCostly(
      gpu, "measure: sums", batch.count, AddItems<TRule, AtomicAdder>{ rule, batch, table, records.Data(), words });
    if constexpr (std::is_base_of_v<RunRule, TRule>)
    {
      if (!std::all_of(bands.begin(), bands.end(), [](const Band & band) { return HasWholeSums(band.type); }))
      {
        ForEachCostly(gpu,
                      "measure: digits",
                      batch.count,
                      AddItems<TRule, DigitAdder>{ rule, batch, table, records.Data(), words });
      }
    }
    HandOver(context, records, TRule::KeyWords, coding, store);
  }
}
} // namespace

void
Sweep(Gpu gpu, const Rule & rule, const LabelCoding & coding, RecordStore & store)
{
  std::visit([&](const auto & typed) { SweepInBatches(gpu, typed, coding, store); }, rule);
}
} // namespace cudaseg::measure
