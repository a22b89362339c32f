// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/statistics/statistics.h"

#include "support/awkward_values.h"
#include "support/backends.h"

#include <algorithm>

namespace cudaseg::test
{
namespace
{
using Doubles = std::vector<double>;
constexpr double NaN = std::numeric_limits<double>::quiet_NaN();
constexpr double Infinity = std::numeric_limits<double>::infinity();

/** The minimum, maximum, sum and sum of squares of pixels that lie `offset` after an aligned address. */
template <typename T>
Doubles
Measured(const ContextOptions & options, std::vector<T> pixels, int offset = 0)
{
  const auto count = static_cast<int64_t>(pixels.size());
  pixels.insert(pixels.begin(), offset, T{ 77 });
  Context          context(options);
  const Buffer<T>  buffer(context, pixels);
  const Statistics all = Measure(context, buffer.Data() + offset, count);
  const ValueRange range = FindRange(context, buffer.Data() + offset, count);
  EXPECT_EQ(all.count, count);
  EXPECT_TRUE(SameBytes<double>({ range.minimum, range.maximum }, { all.range.minimum, all.range.maximum }));
  return { range.minimum, range.maximum, all.sum.Value(), all.sumOfSquares.Value() };
}

/** Both signs and many magnitudes, so that any other order of addition gives other bits. */
template <typename T>
std::vector<T>
RandomPixels(int64_t count)
{
  std::mt19937_64 random(count);
  std::vector<T>  pixels(count);
  for (T & pixel : pixels)
  {
    pixel = static_cast<T>(static_cast<int64_t>(random()));
    if constexpr (std::is_floating_point_v<T>)
    {
      pixel = std::ldexp(pixel, -static_cast<int>(random() % 80));
    }
  }
  return pixels;
}

template <typename T>
void
ExpectRight(const Doubles & actual, const std::vector<T> & pixels)
{
  __extension__ using Integer = __int128;
  using Wide = std::conditional_t<std::is_integral_v<T>, Integer, long double>;
  Wide   sum = 0;
  Wide   squares = 0;
  double magnitudes = 0;
  for (const T pixel : pixels)
  {
    sum += pixel;
    squares += static_cast<Wide>(pixel) * pixel;
    magnitudes += std::abs(static_cast<double>(pixel));
  }
  const double tolerance = std::is_integral_v<T> ? 0 : 0x1p-47;
  EXPECT_EQ(actual[0], *std::min_element(pixels.begin(), pixels.end()));
  EXPECT_EQ(actual[1], *std::max_element(pixels.begin(), pixels.end()));
  EXPECT_NEAR(actual[2], static_cast<double>(sum), tolerance * magnitudes);
  EXPECT_NEAR(actual[3], static_cast<double>(squares), tolerance * static_cast<double>(squares));
}

double
SumOf(const Doubles & terms)
{
  OrderFreeSum sum;
  for (const double term : terms)
  {
    sum += OrderFreeSum(term);
  }
  return sum.Value();
}

TEST(CpuOrderFreeSum, OneTermComesBackAsItWas)
{
  for (const double term : AwkwardPixels<double>(20000))
  {
    EXPECT_TRUE(SameBytes<double>({ SumOf({ term }) }, { OneNaN(term + 0.0) }));
  }
}

TEST(CpuOrderFreeSum, RoundsOnceToTheNearest)
{
  EXPECT_EQ(SumOf({ 0x1p60, 1, -0x1p60 }), 1);
  EXPECT_EQ(SumOf({ 0x1p53, 1 }), 0x1p53);
  EXPECT_EQ(SumOf({ 0x1p53, 1, 0x1p-20 }), 0x1p53 + 2);
  EXPECT_EQ(SumOf({ -0x1p53, -1, -0x1p-20 }), -0x1p53 - 2);
  EXPECT_EQ(SumOf({ 1e308, 1e308, -1e308 }), 1e308);
  EXPECT_EQ(SumOf({ 1e308, 1e308 }), Infinity);
}

TEST(CpuOrderFreeSum, OrderDoesNotMatterEvenWhenPlacesAreDropped)
{
  Doubles terms;
  for (int exponent = -90; exponent <= 90; exponent += 3)
  {
    terms.insert(terms.end(), { std::ldexp(1.1, exponent), std::ldexp(exponent > 40 ? -1.1 : -0.3, exponent) });
  }
  const double expected = SumOf(terms);
  EXPECT_GT(expected, 0);
  std::mt19937 random(terms.size());
  for (int trial = 0; trial < 100; ++trial)
  {
    std::shuffle(terms.begin(), terms.end(), random);
    EXPECT_EQ(SumOf(terms), expected);
  }
}

CUDASEG_BACKEND_SUITE(Measures);

TYPED_TEST(Measures, PartsAddUpToTheWhole)
{
  Context               context(On(TypeParam::value));
  const Buffer<int16_t> pixels(context, std::vector<int16_t>{ 4, -2, 7, 3 });
  Statistics            all = Measure(context, pixels.Data(), 1);
  EXPECT_TRUE(std::isnan(all.Variance()));
  all += Measure(context, pixels.Data() + 1, 3);
  EXPECT_EQ((Doubles{ all.range.minimum, all.range.maximum, all.sum.Value(), all.sumOfSquares.Value() }),
            (Doubles{ -2, 7, 12, 78 }));
  EXPECT_EQ(all.Mean(), 3);
  EXPECT_EQ(all.Variance(), 14);
}

TYPED_TEST(Measures, MatchWideArithmeticAndTheCpuAtAnyLengthAndAlignment)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    for (const int64_t count : { 1, 17, 513, 16383, 16384, 50001 })
    {
      SCOPED_TRACE(count);
      const auto    pixels = RandomPixels<decltype(zero)>(count);
      const Doubles expected = Measured(On(Backend::Cpu, 1), pixels);
      ExpectRight(expected, pixels);
      EXPECT_TRUE(SameBytes(Measured(On(TypeParam::value), pixels), expected));
      EXPECT_TRUE(SameBytes(Measured(On(TypeParam::value), pixels, 1), expected));
    }
  });
}

TYPED_TEST(Measures, IntegerExtremesDoNotOverflow)
{
  ForEachType(TypeList<uint8_t, int16_t, uint16_t, int32_t, uint32_t>{}, [](auto zero) {
    using T = decltype(zero);
    for (const T value : { std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max() })
    {
      const std::vector<T> pixels(100'003, value);
      ExpectRight(Measured(On(TypeParam::value), pixels), pixels);
    }
  });
}

TYPED_TEST(Measures, SpecialValuesHaveOneResultWhereverTheyLie)
{
  ForEachType(TypeList<float, double>{}, [](auto zero) {
    using T = decltype(zero);
    const double highest = std::numeric_limits<T>::max();
    const auto   expect = [](double background, double special, const Doubles & expected) {
      for (const int at : { 0, 4095, 9000 })
      {
        std::vector<T> pixels(9001, static_cast<T>(background));
        pixels[at] = static_cast<T>(special);
        const auto check = [&](const ContextOptions & options) {
          EXPECT_TRUE(SameBytes(Measured(options, pixels), expected));
        };
        TypeParam::value == Backend::Cpu ? ForEachCpuSetUp(check) : check(On(Backend::Cuda));
      }
    };
    expect(2, -NaN, { 2, 2, NaN, NaN });
    expect(NaN, 2, { 2, 2, NaN, NaN });
    expect(NaN, NaN, { highest, -highest, NaN, NaN });
    expect(2, -Infinity, { -Infinity, 2, -Infinity, Infinity });
    expect(Infinity, -Infinity, { -Infinity, Infinity, NaN, Infinity });
    expect(-0.0, 0, { 0, 0, 0, 0 });
  });
  EXPECT_EQ(Measured(On(TypeParam::value), std::vector<uint8_t>{}), (Doubles{ 255, 0, 0, 0 }));
}

TEST(CpuMeasures, ManyTasksGiveTheSameBytesOnAnyThreads)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    const auto    pixels = RandomPixels<decltype(zero)>(2'500'001 / sizeof(zero));
    const Doubles expected = Measured(On(Backend::Cpu, 1), pixels);
    ExpectRight(expected, pixels);
    ForEachCpuSetUp(
      [&](const ContextOptions & options) { EXPECT_TRUE(SameBytes(Measured(options, pixels), expected)); });
  });
}
} // namespace
} // namespace cudaseg::test
