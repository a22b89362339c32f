// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "primitives/atomic.h"
#include "segmenter/input/pixel_steps.h"

#include <limits>

namespace cudaseg::input
{
/** Many threads may raise one flag. That race is harmless, because they all store the same value. */
template <typename TExecutor>
CUDASEG_HD void
Raise(uint32_t * flag)
{
  if (Atomic<TExecutor>::Load(flag) == 0)
  {
    Atomic<TExecutor>::Store(flag, 1U);
  }
}

template <typename T>
CUDASEG_HD T
Magnitude(T value)
{
  return value < 0 ? -value : value;
}

template <typename T>
CUDASEG_HD bool
IsUnusable(T value, bool allowsInfinity)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    return !(Magnitude(value) <= (allowsInfinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max()));
  }
  else
  {
    constexpr int64_t LargestExact = int64_t{ 1 } << std::numeric_limits<double>::digits;
    return sizeof(T) == 8 && (value > static_cast<T>(LargestExact) || static_cast<int64_t>(value) < -LargestExact);
  }
}

/** Headers hold rounded text, so real numbers match with the tolerance of GDAL's masks. It is relative to the sum of
 * the two, and so -3.4e38 matches the lowest float, with which its sum is infinite. */
template <typename T>
CUDASEG_HD bool
IsNoData(T sample, double noData)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    constexpr T Tolerance = 2 * std::numeric_limits<float>::epsilon();
    const auto  value = static_cast<T>(noData);
    return sample == value || Magnitude(sample - value) < Tolerance * Magnitude(sample + value);
  }
  else
  {
    return static_cast<double>(sample) == noData;
  }
}

template <typename T>
CUDASEG_HD bool
IsPresent(const PixelRule & rule, const T * pixel)
{
  bool lacksOne = rule.alpha >= 0 && pixel[rule.alpha] == 0;
  bool lacksAll = true;
  bool isZero = rule.zeroIsMissing;
  for (int band = 0; band < rule.count; ++band)
  {
    const T    sample = pixel[rule.bands[band].index];
    const bool isNoData = IsNoData(sample, rule.bands[band].noData);
    lacksOne = lacksOne || (isNoData && rule.bands[band].noDataSuffices) ||
               (std::is_floating_point_v<T> && !rule.keepsNonFinite && IsUnusable(sample, rule.allowsInfinity));
    lacksAll = lacksAll && isNoData;
    isZero = isZero && sample == 0;
  }
  return !lacksOne && !lacksAll && !isZero;
}

/** A band's measurement in the type of the values. Scaling never turns a finite number into an infinite one. */
template <typename TValue, typename T>
CUDASEG_HD TValue
ValueOf(const PixelRule & rule, const T * pixel, int band)
{
  const BandRule & of = rule.bands[band];
  if (!std::is_floating_point_v<TValue> || !rule.isScaled)
  {
    return static_cast<TValue>(pixel[of.index]); // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
  constexpr auto Largest = static_cast<double>(std::numeric_limits<TValue>::max());
  const double   value = static_cast<double>(pixel[of.index]) * of.factor + of.offset;
  const bool     isTooLarge = Magnitude(value) > Largest && !IsUnusable(value, false);
  return static_cast<TValue>(isTooLarge ? (value < 0 ? -Largest : Largest) : value);
}

/** The items `first` .. `end` - 1 of a line, which are all missing, in a line of `length`. */
struct Gap
{
  int64_t first;
  int64_t end;
  int64_t length;

  /** The nearest present item, and the earlier of two. The gap must not be the whole line. */
  CUDASEG_HD int64_t
  Nearest(int64_t item) const
  {
    return first > 0 && (end == length || item - first < end - item) ? first - 1 : end;
  }
};

CUDASEG_HD inline Gap
GapFrom(const uint8_t * present, int64_t first, int64_t length)
{
  int64_t end = first;
  while (end < length && present[end] == 0)
  {
    ++end;
  }
  return { first, end, length };
}

template <typename TExecutor, typename T>
void
ScanSamples(TExecutor executor, const T * samples, int64_t count, bool allowsInfinity, uint32_t * found)
{
  constexpr int64_t Span = std::is_same_v<TExecutor, Gpu> ? 1 : 256; // The CPU vectorises the loop over a span.
  ForEach(executor, "input: scan", DivideUp(count, Span), [=] CUDASEG_LAMBDA(int64_t item) {
    const int64_t end = (item + 1) * Span < count ? (item + 1) * Span : count;
    int           unusable = 0;
    for (int64_t i = item * Span; i < end; ++i)
    {
      unusable += IsUnusable(samples[i], allowsInfinity) ? 1 : 0;
    }
    if (unusable > 0)
    {
      Raise<TExecutor>(found);
    }
  });
}

template <typename TExecutor, typename T>
void
MarkPixels(TExecutor       executor,
           PixelRule       rule,
           const T *       stored,
           int64_t         count,
           const uint8_t * within,
           uint8_t *       present,
           uint32_t *      anyMissing)
{
  ForEach(executor, "input: mark present", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const bool isPresent = (within == nullptr || within[i] != 0) && IsPresent(rule, stored + i * rule.stride);
    present[i] = isPresent ? 1 : 0;
    if (!isPresent)
    {
      Raise<TExecutor>(anyMissing);
    }
  });
}

template <typename TExecutor, typename T, typename TValue>
void
ConvertPixels(TExecutor       executor,
              PixelRule       rule,
              const T *       stored,
              int64_t         count,
              const uint8_t * keep,
              TValue *        values)
{
  ForEach(executor, "input: convert", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const T * pixel = stored + i * rule.stride;
    if (std::is_floating_point_v<TValue> && rule.greyBands > 0)
    {
      // Whole-number weights keep the sum exact, so a grey pixel in a colour image keeps its value.
      double sum = 0;
      for (int band = 0; band < rule.greyBands; ++band)
      {
        sum += rule.bands[band].weight * ValueOf<TValue>(rule, pixel, band);
      }
      values[i] = static_cast<TValue>(sum / rule.totalWeight);
      return;
    }
    for (int band = 0; band < rule.count; ++band)
    {
      values[i * rule.count + band] = keep == nullptr || keep[i] != 0 ? ValueOf<TValue>(rule, pixel, band) : TValue{};
    }
  });
}

/** The first pixel of each gap fills all of it, so the work is linear. It flags a row in which nothing is present. */
template <typename TExecutor, typename T>
void
FillRows(TExecutor executor, T * values, const uint8_t * present, Shape shape, uint8_t * isRowPresent)
{
  ForEach(executor, "input: fill rows", shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    if (present[i] != 0 || (i % shape.nx > 0 && present[i - 1] == 0))
    {
      return;
    }
    const int64_t start = i - i % shape.nx;
    const Gap     gap = GapFrom(present + start, i - start, shape.nx);
    if (gap.end - gap.first == shape.nx)
    {
      isRowPresent[i / shape.nx] = 0;
      return;
    }
    for (int64_t x = gap.first; x < gap.end; ++x)
    {
      values[start + x] = values[start + gap.Nearest(x)];
    }
  });
}

/** `rows` holds pairs: a row to write, and the row to copy into it. */
template <typename TExecutor, typename T>
void
CopyRows(TExecutor executor, T * values, int64_t width, const int64_t * rows, int64_t pairs)
{
  ForEach(executor, "input: copy rows", pairs * width, [=] CUDASEG_LAMBDA(int64_t i) {
    values[rows[i / width * 2] * width + i % width] = values[rows[i / width * 2 + 1] * width + i % width];
  });
}

template <typename TExecutor>
bool
Steps<TExecutor>::HasUnusable(TExecutor executor, ConstPixels samples, int64_t count, bool allowsInfinity)
{
  Buffer<uint32_t> found(executor.context, 1);
  found.Zero();
  samples.Visit(TypeList<uint64_t, int64_t, float, double>{},
                [&](auto * typed) { ScanSamples(executor, typed, count, allowsInfinity, found.Data()); });
  return executor.context.Read(found.Data()) != 0;
}

template <typename TExecutor>
bool
Steps<TExecutor>::MarkPresent(TExecutor         executor,
                              const PixelRule & rule,
                              ConstPixels       stored,
                              int64_t           count,
                              const uint8_t *   within,
                              uint8_t *         present)
{
  Buffer<uint32_t> anyMissing(executor.context, 1);
  anyMissing.Zero();
  stored.Visit(StoredTypes{},
               [&](auto * typed) { MarkPixels(executor, rule, typed, count, within, present, anyMissing.Data()); });
  return executor.context.Read(anyMissing.Data()) != 0;
}

template <typename TExecutor>
void
Steps<TExecutor>::Convert(TExecutor         executor,
                          const PixelRule & rule,
                          ConstPixels       stored,
                          int64_t           count,
                          const uint8_t *   keep,
                          Pixels            values)
{
  stored.Visit(StoredTypes{}, [&](auto * typed) {
    using T = Pointee<decltype(typed)>;
    using Whole = std::conditional_t<std::is_same_v<T, int8_t>, int16_t, std::conditional_t<IsPixelType<T>, T, double>>;
    using Real = std::conditional_t<sizeof(T) < 4 || std::is_same_v<T, float>, float, double>;
    values.Visit(TypeList<Whole, Real, float>{},
                 [&](auto * out) { ConvertPixels(executor, rule, typed, count, keep, out); });
  });
}

template <typename TExecutor>
std::vector<uint8_t>
Steps<TExecutor>::Fill(TExecutor executor, Pixels values, const uint8_t * present, const Shape & shape)
{
  Context &             context = executor.context;
  std::vector<uint8_t>  isRowPresent(shape.Rows(), 1);
  const Buffer<uint8_t> flags(context, isRowPresent);
  // Values are only copied, so their width is all that matters of their type.
  const Pixels words(values.Data(), { values.Type().bytes, false, false });
  using Words = TypeList<uint8_t, uint16_t, uint32_t, uint64_t>;
  words.Visit(Words{}, [&](auto * typed) { FillRows(executor, typed, present, shape, flags.Data()); });
  context.CopyOut(isRowPresent.data(), flags.Data(), flags.Bytes());

  std::vector<uint8_t> isSlicePresent(shape.nz, 1);
  std::vector<int64_t> pairs;
  for (int64_t z = 0; z < shape.nz; ++z)
  {
    const int64_t start = z * shape.ny;
    for (int64_t y = 0; y < shape.ny; ++y)
    {
      const Gap gap = GapFrom(isRowPresent.data() + start, y, shape.ny);
      isSlicePresent[z] = gap.end - gap.first < shape.ny ? 1 : 0;
      for (; y < gap.end; ++y)
      {
        if (isSlicePresent[z] != 0)
        {
          pairs.insert(pairs.end(), { start + y, start + gap.Nearest(y) });
        }
      }
    }
  }
  const Buffer<int64_t> rows(context, pairs);
  words.Visit(Words{}, [&](auto * typed) { CopyRows(executor, typed, shape.nx, rows.Data(), rows.Count() / 2); });
  return isSlicePresent;
}
} // namespace cudaseg::input
