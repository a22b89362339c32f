// SPDX-License-Identifier: Apache-2.0
#include "filters/threshold/rules.h"
#include "cudaseg/runtime/parallel.h"

#include <cstring>
#include <mutex>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/threshold/threshold_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::threshold::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
Range
RangeOf(const T * pixels, const uint8_t * present, int64_t count)
{
  using Limits = std::numeric_limits<T>;
  const hn::ScalableTag<T> d;
  const auto               lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto               lowest = hn::Set(d, Limits::lowest());
  const auto               highest = hn::Set(d, Limits::max());
  auto                     low = highest;
  auto                     high = lowest;
  int64_t                  i = 0;
  for (; present == nullptr && i + lanes <= count; i += lanes)
  {
    const auto values = hn::LoadU(d, pixels + i);
    const auto isFinite = hn::And(hn::Le(lowest, values), hn::Le(values, highest));
    low = hn::Min(low, hn::IfThenElse(isFinite, values, highest));
    high = hn::Max(high, hn::IfThenElse(isFinite, values, lowest));
  }
  Range range;
  if (hn::ReduceMin(d, low) <= hn::ReduceMax(d, high))
  {
    range.Add(hn::ReduceMin(d, low), hn::ReduceMax(d, high));
  }
  for (; i < count; ++i)
  {
    if (Counts(pixels[i], present, i))
    {
      range.Add(pixels[i], pixels[i]);
    }
  }
  return range;
}

Range
RangeOfPart(const Part & part)
{
  Range range;
  part.pixels.Visit(TypeList<int32_t, uint32_t, float, double>{},
                    [&](const auto * pixels) { range = RangeOf(pixels, part.present, part.count); });
  return range;
}

// The compiler vectorises these loops.
template <typename T>
HWY_NOINLINE void
MarkPixels(const T * pixels, const uint8_t * present, int64_t count, const IsAbove<T> isAbove, uint8_t * output)
{
  if (present == nullptr)
  {
    for (int64_t i = 0; i < count; ++i)
    {
      output[i] = isAbove(pixels[i]);
    }
    return;
  }
  for (int64_t i = 0; i < count; ++i)
  {
    output[i] = isAbove(pixels[i]) & static_cast<uint8_t>(present[i] != 0);
  }
}

void
MarkPart(const Part & part, double threshold, uint8_t * output)
{
  part.pixels.Visit(PixelTypes{}, [&](const auto * pixels) {
    // The first few pixels go separately, so that the vectors of the wider image do not straddle cache lines.
    const IsAbove<Pointee<decltype(pixels)>> isAbove(threshold);
    const void *                             wider = sizeof(*pixels) > 1 ? static_cast<const void *>(pixels) : output;
    const auto                               head =
      std::min(part.count, static_cast<int64_t>(-reinterpret_cast<uintptr_t>(wider) % 64 / sizeof(*pixels)));
    MarkPixels(pixels, part.present, head, isAbove, output);
    MarkPixels(pixels + head,
               part.present == nullptr ? nullptr : part.present + head,
               part.count - head,
               isAbove,
               output + head);
  });
}

template <typename T, typename TReal>
void
MarkLocally(const T * pixels, const TReal * means, int64_t count, const IsAboveMean<TReal> isAbove, uint8_t * output)
{
  for (int64_t i = 0; i < count; ++i)
  {
    output[i] = isAbove(pixels[i], means[i]);
  }
}

void
MarkRangeLocally(const LocalComparison & comparison, int64_t begin, int64_t end, uint8_t * output)
{
  comparison.pixels.Visit(PixelTypes{}, [&](const auto * pixels) {
    using Real = GaussianReal<Pointee<decltype(pixels)>>;
    const Real * means = comparison.means.As<Real>();
    MarkLocally(pixels + begin, means + begin, end - begin, IsAboveMean<Real>(comparison), output + begin);
  });
}
} // namespace cudaseg::threshold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::threshold
{
HWY_EXPORT(RangeOfPart);
HWY_EXPORT(MarkPart);
HWY_EXPORT(MarkRangeLocally);

namespace
{
Part
Piece(const Part & part, int64_t begin, int64_t end)
{
  return { part.pixels + begin, end - begin, part.present == nullptr ? nullptr : part.present + begin };
}

/** Neighbouring pixels often share a bin, and one increment would wait for the other. So a small histogram has several
 * counters for each bin, which take turns. */
template <typename T>
constexpr int64_t CountersPerBin = sizeof(T) == 1 ? 8 : (std::is_floating_point_v<T> ? 4 : 1);

template <typename T>
std::vector<uint32_t>
CountPixels(const T * pixels, const uint8_t * present, int64_t count, const BinOf binOf)
{
  constexpr int64_t     ways = CountersPerBin<T>;
  constexpr int64_t     step = 8;
  std::vector<uint32_t> counters(binOf.count * ways);
  uint32_t *            table = counters.data();
  int64_t               i = 0;
  if constexpr (sizeof(T) <= 2) // The bins cover the type, so a value needs no check.
  {
    for (; present == nullptr && i + step <= count; i += step)
    {
      for (int64_t k = 0; k < step; ++k)
      {
        ++table[(int64_t{ pixels[i + k] } - std::numeric_limits<T>::lowest()) * ways + k % ways];
      }
    }
  }
  for (; i < count; ++i)
  {
    if (Counts(pixels[i], present, i))
    {
      ++table[binOf(pixels[i]) * ways + (i & (ways - 1))];
    }
  }
  return counters;
}
} // namespace

Range
FindRange(Cpu cpu, const Part & part)
{
  Range      range;
  std::mutex mutex;
  ParallelRanges(cpu.context, part.count, BytesPerTask / part.pixels.Type().bytes, [&](int64_t begin, int64_t end) {
    const Range           own = HWY_DYNAMIC_DISPATCH(RangeOfPart)(Piece(part, begin, end));
    const std::lock_guard lock(mutex);
    range.Add(own.minimum, own.maximum);
  });
  return range;
}

void
CountBins(Cpu cpu, const Part & part, const Bins & bins, std::vector<uint64_t> & counts)
{
  // Each task clears and adds a table of its own, so it takes many more pixels than there are bins.
  const int64_t grain = std::max<int64_t>(1 << 19, 32 * bins.count);
  std::mutex    mutex;
  ParallelRanges(cpu.context, part.count, grain, [&](int64_t begin, int64_t end) {
    const Part piece = Piece(part, begin, end);
    piece.pixels.Visit(PixelTypes{}, [&](const auto * pixels) {
      const auto            own = CountPixels(pixels, piece.present, piece.count, BinOf(bins, bins.edges.data()));
      const std::lock_guard lock(mutex);
      for (size_t i = 0; i < own.size(); ++i)
      {
        counts[i / CountersPerBin<Pointee<decltype(pixels)>>] += own[i];
      }
    });
  });
}

void
Mark(Cpu cpu, const Part & part, double threshold, uint8_t * output)
{
  ParallelRanges(cpu.context, part.count, BytesPerTask / part.pixels.Type().bytes, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(MarkPart)(Piece(part, begin, end), threshold, output + begin);
  });
}

void
Mark(Cpu cpu, const LocalComparison & comparison, uint8_t * output)
{
  ParallelRanges(cpu.context, comparison.count, BytesPerTask / 4, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(MarkRangeLocally)(comparison, begin, end, output);
  });
}
} // namespace cudaseg::threshold
#endif
