// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/median.h"
#include "filters/neighbourhood/median_tiles.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/neighbourhood/median_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::neighbourhood::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

namespace
{
// The compiler vectorises these two.
template <typename T>
void
ToKeys(const void * pixels, int64_t first, int64_t count, KeyOf<T> * HWY_RESTRICT keys)
{
  const T * row = static_cast<const T *>(pixels) + first;
  for (int64_t x = 0; x < count; ++x)
  {
    keys[x] = ToKey(row[x]);
  }
}

template <typename T>
void
FromKeys(const KeyOf<T> * HWY_RESTRICT keys, int64_t count, void * pixels, int64_t first)
{
  T * row = static_cast<T *>(pixels) + first;
  for (int64_t x = 0; x < count; ++x)
  {
    row[x] = FromKey<T>(keys[x]);
  }
}

template <bool VMinimum, bool VMaximum, typename TKey>
HWY_INLINE void
Compare(MedianNetwork::Step step, TKey * slots)
{
  const hn::CappedTag<TKey, SlotLength<TKey>> d;
  HWY_UNROLL(16)
  for (size_t i = 0; i < SlotLength<TKey>; i += hn::Lanes(d))
  {
    const auto a = hn::LoadU(d, slots + step.a + i);
    const auto b = hn::LoadU(d, slots + step.b + i);
    if constexpr (VMinimum)
    {
      hn::Store(hn::Min(a, b), d, slots + step.minimum + i);
    }
    if constexpr (VMaximum)
    {
      hn::Store(hn::Max(a, b), d, slots + step.maximum + i);
    }
  }
}

template <typename TKey>
HWY_INLINE void
CopySlot(const TKey * from, TKey * to)
{
  const hn::CappedTag<TKey, SlotLength<TKey>> d;
  HWY_UNROLL(16)
  for (size_t i = 0; i < SlotLength<TKey>; i += hn::Lanes(d))
  {
    hn::StoreU(hn::LoadU(d, from + i), d, to + i);
  }
}

template <typename TKey>
void
RunNetwork(const MedianNetwork &        network,
           const std::vector<int64_t> & rows,
           const TKey *                 box,
           TKey *                       slots,
           TKey *                       medians)
{
  TKey * slot = slots;
  for (const int64_t row : rows)
  {
    CopySlot(box + row, slot);
    slot += SlotLength<TKey>;
  }
  for (const MedianNetwork::Step step : network.steps)
  {
    if (step.maximum == MedianNetwork::Unused)
    {
      Compare<true, false>(step, slots);
    }
    else if (step.minimum == MedianNetwork::Unused)
    {
      Compare<false, true>(step, slots);
    }
    else
    {
      Compare<true, true>(step, slots);
    }
  }
  CopySlot(slots + network.result, medians);
}
} // namespace

void
FindMedians(Context & context, const MedianProblem & problem)
{
  problem.input.Visit(PixelTypes{}, [&](const auto * pixels) HWY_ATTR {
    using T = Pointee<decltype(pixels)>;
    using Key = KeyOf<T>;
    const auto lanes = static_cast<int64_t>(hn::Lanes(hn::ScalableTag<Key>()));
    FilterTiles<Key>(context, problem, { ToKeys<T>, FromKeys<T>, RunNetwork<Key>, lanes });
  });
}
} // namespace cudaseg::neighbourhood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::neighbourhood
{
HWY_EXPORT(FindMedians);

void
Run(Cpu cpu, const MedianProblem & problem)
{
  HWY_DYNAMIC_DISPATCH(FindMedians)(cpu.context, problem);
}
} // namespace cudaseg::neighbourhood
#endif
