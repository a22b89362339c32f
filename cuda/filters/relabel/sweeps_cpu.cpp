// SPDX-License-Identifier: Apache-2.0
#include "filters/relabel/phases.h"
#include "cudaseg/runtime/parallel.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/relabel/sweeps_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The CPU's three sweeps over the image.
HWY_BEFORE_NAMESPACE();
namespace cudaseg::relabel::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** The voxel before `begin` must exist. The compiler vectorises the loop. */
template <typename T>
LabelExtent
ExtentOfRange(const T * labels, int64_t begin, int64_t end)
{
  T        largest = 0;
  uint32_t runs = 0;
  for (int64_t i = begin; i < end; ++i)
  {
    largest = std::max(largest, labels[i]);
    runs += uint32_t{ labels[i] != labels[i - 1] } & uint32_t{ labels[i] != 0 };
  }
  return { largest, runs };
}

/** Calls `function(label, length)` for runs of one label that cover the range. */
template <typename T, typename TFunction>
HWY_INLINE void
ForEachRun(const T * labels, int64_t begin, int64_t end, const TFunction & function)
{
  const hn::CappedTag<T, 32> d;
  int64_t                    first = begin;
  int64_t                    at = begin;
  for (; end - at > 32; at += 32)
  {
    uint32_t ends = 0;
    for (size_t i = 0; i < 32; i += hn::Lanes(d))
    {
      uint64_t   bits = 0;
      const auto differ = hn::Ne(hn::LoadU(d, labels + at + i), hn::LoadU(d, labels + at + i + 1));
      hn::StoreMaskBits(d, differ, reinterpret_cast<uint8_t *>(&bits));
      ends |= static_cast<uint32_t>(bits) << i;
    }
    for (; ends != 0; ends &= ends - 1)
    {
      const int64_t next = at + hwy::Num0BitsBelowLS1Bit_Nonzero32(ends) + 1;
      function(labels[first], next - first);
      first = next;
    }
  }
  for (; at < end; first = ++at)
  {
    function(labels[first], at + 1 - first);
  }
}

/** Counts in a small cache, so that threads seldom meet at a large object's slot. */
template <typename T>
void
CountRange(const T * labels, int64_t begin, int64_t end, const LabelSlots & table)
{
  struct Entry
  {
    T        label;
    uint32_t count;
  };
  std::array<Entry, 1024> cache{};
  const auto              flush = [&](const Entry & entry) HWY_ATTR {
    if (entry.label != 0)
    {
      table.Add<Cpu>(entry.label, entry.count);
    }
  };
  ForEachRun(labels, begin, end, [&](T label, int64_t length) HWY_ATTR {
    Entry & entry = cache[Hash(label) >> 54];
    if (entry.label != label)
    {
      flush(entry);
      entry = { label, 0 };
    }
    entry.count += static_cast<uint32_t>(length);
  });
  for (const Entry & entry : cache)
  {
    flush(entry);
  }
}

/** Most blocks hold one label, and need one look-up. */
template <typename TInput, typename TOutput>
void
WriteRange(const TInput * labels, TOutput * output, int64_t begin, int64_t end, const LabelSlots table)
{
  constexpr int64_t                   block = 16;
  const hn::CappedTag<TInput, block>  in;
  const hn::CappedTag<TOutput, block> out;
  const auto lookUp = [&](int64_t i) HWY_ATTR { return static_cast<TOutput>(table[labels[i]]); };
  int64_t    at = begin;
  for (; end - at >= block; at += block)
  {
    auto differences = hn::Zero(in);
    for (size_t i = 0; i < block; i += hn::Lanes(in))
    {
      differences = hn::Or(differences, hn::Xor(hn::LoadU(in, labels + at + i), hn::Set(in, labels[at])));
    }
    if (hn::AllTrue(in, hn::Eq(differences, hn::Zero(in))))
    {
      const auto label = hn::Set(out, lookUp(at));
      for (size_t i = 0; i < block; i += hn::Lanes(out))
      {
        hn::StoreU(label, out, output + at + i);
      }
      continue;
    }
    for (int64_t i = at; i < at + block; ++i)
    {
      output[i] = lookUp(i);
    }
  }
  for (; at < end; ++at)
  {
    output[at] = lookUp(at);
  }
}

constexpr int64_t Grain = 1 << 17;

LabelExtent
ExtentOfAll(Context & context, ConstPixels labels, int64_t count)
{
  LabelExtent whole;
  labels.Visit(LabelTypes{}, [&](const auto * data) {
    whole = { count > 0 ? data[0] : 0U, 1 };
    std::vector<LabelExtent> parts(DivideUp(count, Grain));
    ParallelRanges(context, count, Grain, [&](int64_t begin, int64_t end) {
      parts[begin / Grain] = ExtentOfRange(data, std::max<int64_t>(begin, 1), end);
    });
    for (const LabelExtent & part : parts)
    {
      whole = { std::max(whole.largest, part.largest), whole.runs + part.runs };
    }
  });
  return whole;
}

void
CountAll(Context & context, ConstPixels labels, int64_t count, const LabelSlots & table)
{
  ParallelRanges(context, count, Grain, [&](int64_t begin, int64_t end) {
    labels.Visit(LabelTypes{}, [&](const auto * data) { CountRange(data, begin, end, table); });
  });
}

void
WriteAll(Context & context, ConstPixels labels, Pixels output, int64_t count, const LabelSlots & table)
{
  ParallelRanges(context, count, 4 * Grain, [&](int64_t begin, int64_t end) {
    labels.Visit(LabelTypes{}, [&](const auto * from) {
      output.Visit(LabelTypes{}, [&](auto * to) { WriteRange(from, to, begin, end, table); });
    });
  });
}
} // namespace cudaseg::relabel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::relabel
{
HWY_EXPORT(ExtentOfAll);
HWY_EXPORT(CountAll);
HWY_EXPORT(WriteAll);

LabelExtent
FindExtent(Cpu cpu, ConstPixels labels, int64_t count)
{
  return HWY_DYNAMIC_DISPATCH(ExtentOfAll)(cpu.context, labels, count);
}

void
CountVoxels(Cpu cpu, ConstPixels labels, int64_t count, const LabelSlots & table)
{
  HWY_DYNAMIC_DISPATCH(CountAll)(cpu.context, labels, count, table);
}

void
Write(Cpu cpu, ConstPixels labels, Pixels output, int64_t count, const LabelSlots & table)
{
  HWY_DYNAMIC_DISPATCH(WriteAll)(cpu.context, labels, output, count, table);
}
} // namespace cudaseg::relabel
#endif
