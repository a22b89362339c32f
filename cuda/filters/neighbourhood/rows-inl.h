// SPDX-License-Identifier: Apache-2.0
// Conversions of rows between pixels and sums. Compiled once for each instruction set, so it has no include guard.
#include <hwy/highway.h>

#include <cstdint>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::neighbourhood::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** Converts a vector of pixels to int32 or double. */
template <typename D, typename V>
HWY_INLINE hn::Vec<D>
Widened(D d, V pixels)
{
  using T = hn::TFromV<V>;
  if constexpr (std::is_same_v<T, hn::TFromD<D>>)
  {
    return pixels;
  }
  else if constexpr (sizeof(T) < 4 && std::is_same_v<hn::TFromD<D>, double>)
  {
    return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<int32_t, D>(), pixels));
  }
  else
  {
    return hn::PromoteTo(d, pixels);
  }
}

/** Does what Narrow does, for a vector. */
template <typename D, typename V>
HWY_INLINE hn::Vec<D>
Narrowed(D d, V values)
{
  using T = hn::TFromD<D>;
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_same_v<T, double>)
  {
    return hn::IfThenElse(hn::IsNaN(values), hn::Set(d, Limits::quiet_NaN()), values);
  }
  else if constexpr (std::is_same_v<T, float>)
  {
    const auto rounded = hn::DemoteTo(d, values);
    return hn::IfThenElse(hn::IsNaN(rounded), hn::Set(d, Limits::quiet_NaN()), rounded);
  }
  else
  {
    const hn::DFromV<V> wide;
    const V             numbers = hn::IfThenZeroElse(hn::IsNaN(values), values);
    const V inRange = hn::Min(hn::Max(numbers, hn::Set(wide, Limits::lowest())), hn::Set(wide, Limits::max()));
    if constexpr (sizeof(T) == 4)
    {
      return hn::DemoteInRangeTo(d, inRange);
    }
    else
    {
      return hn::DemoteTo(d, hn::DemoteInRangeTo(hn::Rebind<int32_t, D>(), inRange));
    }
  }
}

/** Writes `count` pixels from `first` on. It reads `values` up to the end of a vector. */
template <typename T>
void
NarrowRow(const double * values, int64_t count, void * pixels, int64_t first)
{
  const hn::ScalableTag<double>    d;
  const hn::Rebind<T, decltype(d)> dt;
  const auto                       lanes = static_cast<int64_t>(hn::Lanes(d));
  T *                              row = static_cast<T *>(pixels) + first;
  int64_t                          x = 0;
  for (; x + lanes <= count; x += lanes)
  {
    hn::StoreU(Narrowed(dt, hn::LoadU(d, values + x)), dt, row + x);
  }
  if (x < count)
  {
    hn::StoreN(Narrowed(dt, hn::LoadU(d, values + x)), dt, row + x, static_cast<size_t>(count - x));
  }
}

inline auto
NarrowRowFor(Pixels output)
{
  decltype(&NarrowRow<float>) function = nullptr;
  output.Visit(PixelTypes{}, [&](auto * pixels) { function = NarrowRow<Pointee<decltype(pixels)>>; });
  return function;
}
} // namespace cudaseg::neighbourhood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
