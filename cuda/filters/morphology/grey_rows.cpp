// SPDX-License-Identifier: Apache-2.0
#include "filters/morphology/grey_rows.h"

#include "filters/packing/packing.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/morphology/grey_rows.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::morphology::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

template <typename TKey>
using Tag = hn::CappedTag<TKey, RowKernels::StepBytes / 4 / sizeof(TKey)>;

/** Order::Encode or Order::Decode for a vector. */
template <bool TEncode, typename TKey, typename V>
HWY_INLINE V
Translate(const Order<TKey> & order, V bits)
{
  const Tag<TKey> d;
  const V         flip = hn::Set(d, order.flip);
  if constexpr (sizeof(TKey) >= 4)
  {
    if (order.isFloat)
    {
      const V    magnitude = hn::Set(d, Order<TKey>::Magnitude);
      const V    from = TEncode ? bits : hn::Xor(bits, flip);
      const auto signs = hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<Tag<TKey>>(), from));
      const V    folded = hn::Xor(from, hn::And(hn::BitCast(d, signs), magnitude));
      const auto isNaN = hn::Gt(hn::And(bits, magnitude), hn::Set(d, Order<TKey>::Infinity));
      return TEncode ? hn::IfThenZeroElse(isNaN, hn::Xor(folded, flip)) : folded;
    }
  }
  return hn::Xor(bits, flip);
}

template <bool TEncode, typename TKey>
void
TranslateRows(const GreyStage & stage, const RowKernels::Rows & block)
{
  const Tag<TKey>        d;
  const auto             lanes = static_cast<int64_t>(hn::Lanes(d));
  const Order<TKey>      order(stage.type, stage.operation);
  const RowKernels::Rows rows = block;
  for (int64_t y = 0; y < rows.height; ++y)
  {
    const TKey * from = reinterpret_cast<const TKey *>(rows.from) + y * rows.fromPitch;
    TKey *       to = reinterpret_cast<TKey *>(rows.to) + y * rows.toPitch;
    if (rows.width < lanes)
    {
      const auto count = static_cast<size_t>(rows.width);
      hn::StoreN(Translate<TEncode>(order, hn::LoadN(d, from, count)), d, to, count);
      continue;
    }
    for (int64_t x = 0; x < rows.width; x += lanes)
    {
      const int64_t at = std::min(x, rows.width - lanes);
      hn::StoreU(Translate<TEncode>(order, hn::LoadU(d, from + at)), d, to + at);
    }
  }
}

template <typename TKey>
void
Fill(const GreyStage & stage, char * keys, int64_t count)
{
  const TKey key = Order<TKey>(stage.type, stage.operation).Encode(static_cast<TKey>(stage.boundary));
  std::fill_n(reinterpret_cast<TKey *>(keys), count, key);
}

template <typename TKey>
void
Maximum(const std::vector<const char *> & sources, const std::vector<RowKernels::Target> & targets, int64_t count)
{
  const Tag<TKey> d;
  const auto      lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t i = 0; i < count; i += 4 * lanes)
  {
    auto a = hn::Zero(d), b = a, c = a, e = a;
    for (const char * source : sources)
    {
      const TKey * from = reinterpret_cast<const TKey *>(source) + i;
      a = hn::Max(a, hn::LoadU(d, from));
      b = hn::Max(b, hn::LoadU(d, from + lanes));
      c = hn::Max(c, hn::LoadU(d, from + 2 * lanes));
      e = hn::Max(e, hn::LoadU(d, from + 3 * lanes));
    }
    for (const RowKernels::Target target : targets)
    {
      TKey *     to = reinterpret_cast<TKey *>(target.keys) + i;
      const auto put = [&](hn::Vec<Tag<TKey>> keys, TKey * at)
                         HWY_ATTR { hn::StoreU(target.keep ? hn::Max(keys, hn::LoadU(d, at)) : keys, d, at); };
      put(a, to);
      put(b, to + lanes);
      put(c, to + 2 * lanes);
      put(e, to + 3 * lanes);
    }
  }
}

template <typename TKey, bool TFromPixels, bool TToPixels>
void
Combine(const GreyStage &    stage,
        const char * const * sources,
        size_t               sourceCount,
        uint64_t             least,
        char *               output,
        int64_t              count,
        const char *         upcoming)
{
  const Tag<TKey>   d;
  const auto        lanes = static_cast<int64_t>(hn::Lanes(d));
  const Order<TKey> order(stage.type, stage.operation);
  const auto        load = [&](const TKey * from) HWY_ATTR {
    return TFromPixels ? Translate<true>(order, hn::LoadU(d, from)) : hn::LoadU(d, from);
  };
  const auto store = [&](hn::Vec<Tag<TKey>> keys, TKey * to)
                       HWY_ATTR { hn::StoreU(TToPixels ? Translate<false>(order, keys) : keys, d, to); };
  for (int64_t next = 0; next < count; next += 4 * lanes)
  {
    const int64_t i = std::min(next, count - 4 * lanes);
    auto          a = hn::Set(d, static_cast<TKey>(least)), b = a, c = a, e = a;
    for (int64_t k = 0; sizeof(TKey) > 1 && k < 4; ++k) // Bytes arrive soon enough.
    {
      hwy::Prefetch(upcoming + (i + k * lanes) * sizeof(TKey));
    }
    for (size_t source = 0; source < sourceCount; ++source)
    {
      const TKey * from = reinterpret_cast<const TKey *>(sources[source]) + i;
      a = hn::Max(a, load(from));
      b = hn::Max(b, load(from + lanes));
      c = hn::Max(c, load(from + 2 * lanes));
      e = hn::Max(e, load(from + 3 * lanes));
    }
    TKey * to = reinterpret_cast<TKey *>(output) + i;
    store(a, to);
    store(b, to + lanes);
    store(c, to + 2 * lanes);
    store(e, to + 3 * lanes);
  }
}

/** Van Herk (1992), and Gil and Werman (1993): a window is the end of one block of `length` rows and the start of the
 * next. A block is overwritten only once the one before has read it. */
template <typename TKey>
void
Slide(char * strip, int64_t count, int64_t length)
{
  const Tag<TKey>   d;
  const auto        lanes = static_cast<int64_t>(hn::Lanes(d));
  constexpr int64_t pitch = RowKernels::StripBytes / sizeof(TKey);
  HWY_ALIGN TKey    head[pitch];
  const auto        absorb = [&](TKey * to, const TKey * from) HWY_ATTR {
    for (int64_t x = 0; x < pitch; x += lanes)
    {
      hn::StoreU(hn::Max(hn::LoadU(d, to + x), hn::LoadU(d, from + x)), d, to + x);
    }
  };
  for (int64_t first = 0; first < count; first += length)
  {
    TKey * block = reinterpret_cast<TKey *>(strip) + first * pitch;
    for (int64_t row = length - 2; row >= 0; --row)
    {
      absorb(block + row * pitch, block + (row + 1) * pitch);
    }
    std::fill_n(head, pitch, 0);
    for (int64_t row = 1; row < std::min(length, count - first); ++row)
    {
      absorb(head, block + (length + row - 1) * pitch);
      absorb(block + row * pitch, head);
    }
  }
}

RowKernels
Choose(ElementType type)
{
  RowKernels kernels{};
  packing::VisitWidth(type, [&](auto zero) {
    using Key = decltype(zero);
    kernels = { TranslateRows<true, Key>,
                TranslateRows<false, Key>,
                Fill<Key>,
                Maximum<Key>,
                Slide<Key>,
                Combine<Key, true, true>,
                Combine<Key, true, false>,
                Combine<Key, false, true> };
  });
  return kernels;
}
} // namespace cudaseg::morphology::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::morphology
{
HWY_EXPORT(Choose);

RowKernels
RowKernelsFor(ElementType type)
{
  return HWY_DYNAMIC_DISPATCH(Choose)(type);
}
} // namespace cudaseg::morphology
#endif
