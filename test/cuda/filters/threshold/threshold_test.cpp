// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/threshold/threshold.h"

#include "support/backends.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace cudaseg::test
{
namespace
{
constexpr double Infinity = std::numeric_limits<double>::infinity();

/** Two overlapping groups of whole numbers from 0 to 200, which every type holds. */
template <typename T>
std::vector<T>
TwoGroups(size_t count)
{
  std::mt19937   random(count);
  std::vector<T> values(count);
  for (T & value : values)
  {
    value = static_cast<T>((random() % 3 == 0 ? 80 : 0) + random() % 61 + random() % 61);
  }
  return values;
}

/** The variance between the pixels up to a threshold and those above it, by its definition. */
template <typename T>
double
VarianceBetween(const std::vector<T> & values, double threshold)
{
  double counts[2]{};
  double sums[2]{};
  for (const T value : values)
  {
    counts[value > threshold] += 1;
    sums[value > threshold] += value;
  }
  const double apart = sums[0] / counts[0] - sums[1] / counts[1];
  return counts[0] * counts[1] > 0 ? counts[0] * counts[1] * apart * apart : 0;
}

template <typename T>
double
Otsu(const ContextOptions & where, const std::vector<T> & values, const std::vector<uint8_t> & present = {})
{
  Context               context(where);
  const Buffer<T>       input(context, values);
  const Buffer<uint8_t> mask(context, present);
  return OtsuThreshold(context, input.Data(), input.Count(), mask.Data());
}

template <typename T>
std::vector<uint8_t>
Above(Backend backend, const std::vector<T> & values, double threshold, const std::vector<uint8_t> & present = {})
{
  Context               context(On(backend));
  const Buffer<T>       input(context, values);
  const Buffer<uint8_t> mask(context, present);
  const Buffer<uint8_t> output(context, input.Count());
  MarkAbove(context, input.Data(), output.Data(), input.Count(), threshold, mask.Data());
  return ToVector(context, output);
}

CUDASEG_BACKEND_SUITE(Threshold);

TYPED_TEST(Threshold, OtsuGivesTheGreatestVarianceBetweenTheClasses)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    const std::vector<T> values = TwoGroups<T>(20011);
    double               greatest = 0;
    for (int threshold = 0; threshold < 200; ++threshold)
    {
      greatest = std::max(greatest, VarianceBetween(values, threshold));
    }
    const double threshold = Otsu(On(TypeParam::value), values);
    EXPECT_EQ(threshold, Otsu(On(Backend::Cpu, 1), values));
    // A bin's centre, which floating-point pixels get, may lie just below a value of that bin.
    EXPECT_GE(VarianceBetween(values, threshold), greatest * (std::is_integral_v<T> ? 1 - 1e-6 : 1 - 1e-3));
  });
}

TYPED_TEST(Threshold, PartsGiveTheThresholdOfTheWhole)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    const auto                   values = TwoGroups<decltype(zero)>(3000);
    Context                      context(On(TypeParam::value));
    const Buffer<decltype(zero)> input(context, values);
    OtsuHistogram                otsu(ElementType::Of<decltype(zero)>());
    for (int64_t first = 0; otsu.NeedsRange() && first < 3000; first += 750)
    {
      otsu.AddToRange(context, input.Data() + first, 750);
    }
    otsu.Add(context, input.Data() + 1001, 1999);
    otsu.Add(context, input.Data(), 1001);
    EXPECT_EQ(otsu.Threshold(), Otsu(On(Backend::Cpu), values));
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "complete", [&] { otsu.AddToRange(context, input.Data(), 1); }));
  });
}

TYPED_TEST(Threshold, OtsuIgnoresMissingPixelsAndThoseThatAreNotFinite)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    std::vector<T> values = TwoGroups<T>(500);
    const double   expected = Otsu(On(Backend::Cpu), values);
    if constexpr (std::is_floating_point_v<T>)
    {
      values.insert(values.begin() + 7, { T(NAN), T(Infinity), T(-Infinity) });
      EXPECT_EQ(Otsu(On(TypeParam::value), values), expected);
    }
    std::vector<uint8_t> present(values.size(), 255);
    values.insert(values.begin(), 400, std::numeric_limits<T>::max());
    present.insert(present.begin(), 400, 0);
    EXPECT_EQ(Otsu(On(TypeParam::value), values, present), expected);
    std::fill(present.begin(), present.end(), 0);
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "needs a pixel", [&] { Otsu(On(TypeParam::value), values, present); }));
  });
}

TYPED_TEST(Threshold, OtsuSeparatesTwoValuesHoweverNearOrFar)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    using Limits = std::numeric_limits<T>;
    const auto next = static_cast<T>(Limits::is_integer ? 8 : 7 + 4 * Limits::epsilon());
    const auto least = static_cast<T>(Limits::is_integer ? 1 : Limits::denorm_min());
    for (const std::vector<T> & pair : { std::vector<T>{ 7, next }, { 0, least }, { Limits::lowest(), Limits::max() } })
    {
      const double threshold = Otsu(On(TypeParam::value), pair);
      EXPECT_LT(threshold, pair[1]);
      EXPECT_GE(threshold, pair[0]);
    }
    EXPECT_EQ(Otsu(On(TypeParam::value), std::vector<T>(100, 7)), 7);
  });
}

TYPED_TEST(Threshold, MarksThePixelsAboveAValue)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    std::vector<T> values = TwoGroups<T>(333);
    values[0] = std::numeric_limits<T>::lowest();
    values[1] = std::numeric_limits<T>::max();
    values[2] = std::numeric_limits<T>::quiet_NaN();
    std::vector<uint8_t> present(values.size());
    std::iota(present.begin(), present.end(), uint8_t{ 250 });
    for (const double threshold : { -Infinity, -1e10, -0.5, 0.0, 60.0, 60.5, 255.0, 1e10, Infinity })
    {
      std::vector<uint8_t> expected(values.size());
      std::transform(values.begin(), values.end(), expected.begin(), [&](T value) { return value > threshold; });
      EXPECT_TRUE(SameBytes(Above(TypeParam::value, values, threshold), expected)) << threshold;
      expected[6] = expected[262] = 0;
      EXPECT_TRUE(SameBytes(Above(TypeParam::value, values, threshold, present), expected)) << threshold;
    }
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "NaN", [&] { Above(TypeParam::value, values, NAN); }));
  });
  EXPECT_EQ(Above<float>(TypeParam::value, { 0.1F }, 0.1)[0], 0);
}

TEST(CpuThreshold, OtsuDoesNotDependOnThreadsOrInstructionSets)
{
  const std::vector<float> values = TwoGroups<float>(1200007);
  const double             expected = Otsu(On(Backend::Cpu, 1), values);
  ForEachCpuSetUp([&](const ContextOptions & where) { EXPECT_EQ(Otsu(where, values), expected); });
}
} // namespace
} // namespace cudaseg::test
