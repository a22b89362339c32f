// SPDX-License-Identifier: Apache-2.0
#include "filters/statistics/strands.h"
#include "cudaseg/runtime/parallel.h"

#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/statistics/statistics_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::statistics::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
HWY_INLINE ValueRange
RangeOfTile(const T * tile)
{
  const hn::CappedTag<T, TileWidth<T> / 4> d;
  const auto                               lanes = static_cast<int>(hn::Lanes(d));
  Extremes<T>                              extremes;
  auto                                     low = hn::Set(d, extremes.minimum);
  auto                                     high = hn::Set(d, extremes.maximum);
  for (int i = 0; i < TilePixels<T>; i += lanes)
  {
    const auto values = hn::LoadU(d, tile + i);
    if constexpr (std::is_integral_v<T> || HWY_ARCH_X86) // x86 gives the second operand if either is NaN.
    {
      low = hn::Min(values, low);
      high = hn::Max(values, high);
    }
    else
    {
      low = hn::IfThenElse(hn::Lt(values, low), values, low);
      high = hn::IfThenElse(hn::Gt(values, high), values, high);
    }
  }
  return Extremes<T>{ hn::ReduceMin(d, low), hn::ReduceMax(d, high) }.Range();
}

template <typename T>
HWY_INLINE void
AddTile(const T * tile, ValueRange & result)
{
  result += RangeOfTile(tile);
}

template <typename T>
HWY_INLINE void
AddTile(const T * tile, Statistics & result)
{
  const ValueRange range = RangeOfTile(tile); // It also brings the tile into the cache in order.
  if constexpr (std::is_integral_v<T>)
  {
    IntegerSums<T> sums; // Any order is exact, so the compiler may vectorise it.
    for (int i = 0; i < TilePixels<T>; ++i)
    {
      sums.Add(tile[i]);
    }
    result += sums.With(range);
  }
  else
  {
    const hn::CappedTag<double, TileWidth<T>> d;
    const hn::Rebind<T, decltype(d)>          dt;
    double                                    sums[TileWidth<T>];
    double                                    squares[TileWidth<T>];
    for (int column = 0; column < TileWidth<T>; column += static_cast<int>(hn::Lanes(d)))
    {
      auto sum = hn::Zero(d);
      auto square = hn::Zero(d);
      for (int row = 0; row < TileRows; ++row)
      {
        const auto           pixels = hn::LoadU(dt, tile + row * TileWidth<T> + column);
        hn::Vec<decltype(d)> values;
        if constexpr (std::is_same_v<T, float>)
        {
          values = hn::PromoteTo(d, pixels);
        }
        else
        {
          values = pixels;
        }
        sum = hn::Add(sum, values);
        square = hn::Add(square, hn::Mul(values, values));
      }
      hn::StoreU(sum, d, sums + column);
      hn::StoreU(square, d, squares + column);
    }
    result.range += range;
    for (int column = 0; column < TileWidth<T>; column += StrandWidth<T>)
    {
      result.sum += AddColumns<T>(sums + column);
      result.sumOfSquares += AddColumns<T>(squares + column);
    }
  }
}

/** The whole tiles among `count` pixels. */
template <typename TResult, typename T>
HWY_FLATTEN TResult
GatherTiles(const T * pixels, int64_t count)
{
  TResult result;
  for (; count >= TilePixels<T>; pixels += TilePixels<T>, count -= TilePixels<T>)
  {
    AddTile(pixels, result);
  }
  return result;
}

void
RangeOfTiles(ConstPixels input, int64_t count, ValueRange & result)
{
  input.Visit(PixelTypes{}, [&](const auto * pixels) { result += GatherTiles<ValueRange>(pixels, count); });
}

void
StatisticsOfTiles(ConstPixels input, int64_t count, Statistics & result)
{
  input.Visit(PixelTypes{}, [&](const auto * pixels) { result += GatherTiles<Statistics>(pixels, count); });
}
} // namespace cudaseg::statistics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::statistics
{
HWY_EXPORT(RangeOfTiles);
HWY_EXPORT(StatisticsOfTiles);

namespace
{
/** `addTiles(pixels, count, part)` adds the whole tiles among some pixels. The last, short tile goes by the rule. */
template <typename TResult, typename TAddTiles>
void
GatherAll(Context & context, ConstPixels input, int64_t count, TResult & result, const TAddTiles & addTiles)
{
  static_assert(BytesPerTask % TilePixels<uint8_t> == 0);
  const int64_t        bytes = input.Type().bytes;
  const int64_t        grain = BytesPerTask / bytes;
  std::vector<TResult> parts(context.Threads());
  ParallelFor(context, DivideUp(count, grain), [&](int64_t task, int worker) {
    const ConstPixels first(static_cast<const char *>(input.Data()) + task * BytesPerTask, input.Type());
    addTiles(first, std::min(grain, count - task * grain), parts[worker]);
  });
  for (const TResult & part : parts)
  {
    result += part;
  }
  input.Visit(PixelTypes{}, [&](const auto * pixels) {
    const int64_t tile = TilePixels<Pointee<decltype(pixels)>>;
    for (int64_t number = count / tile * StrandsPerTile; number < DivideUp(count, tile) * StrandsPerTile; ++number)
    {
      result += ReadStrand<TResult>(pixels, count, number);
    }
  });
}
} // namespace

void
Gather(Cpu cpu, ConstPixels input, int64_t count, ValueRange & result)
{
  GatherAll(cpu.context, input, count, result, HWY_DYNAMIC_POINTER(RangeOfTiles));
}

void
Gather(Cpu cpu, ConstPixels input, int64_t count, Statistics & result)
{
  GatherAll(cpu.context, input, count, result, HWY_DYNAMIC_POINTER(StatisticsOfTiles));
}
} // namespace cudaseg::statistics
#endif
