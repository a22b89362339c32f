// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/gaussian/gaussian.h"

#include "support/backends.h"
#include "support/reliefs.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cudaseg::test
{
namespace
{
template <typename T>
std::vector<GaussianReal<T>>
Filter(const ContextOptions &  where,
       bool                    gradient,
       const std::vector<T> &  image,
       const Shape &           shape,
       const GaussianOptions & options)
{
  Context                       context(where);
  const Buffer<T>               input(context, image);
  const Buffer<GaussianReal<T>> output(context, shape.Count());
  (gradient ? GaussianGradientMagnitude : GaussianSmooth)(context, input.Data(), output.Data(), shape, options);
  return ToVector(context, output);
}

/** One pass in doubles, with the maths library's exp. */
std::vector<double>
ReferencePass(const std::vector<double> & image,
              const Shape &               shape,
              int                         axis,
              const GaussianOptions &     options,
              bool                        derive)
{
  const double        sigma = options.sigma[axis] / options.spacing[axis];
  const int           radius = std::max(1, static_cast<int>(std::lround(4 * sigma)));
  const int64_t       size = axis == 0 ? shape.nx : axis == 1 ? shape.ny : shape.nz;
  const int64_t       stride = axis == 0 ? 1 : axis == 1 ? shape.nx : shape.Slice();
  std::vector<double> result(image.size());
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const int64_t at = i / stride % size;
    double        sum = 0;
    double        norm = 0;
    for (int k = -radius; k <= radius; ++k)
    {
      const double weight = std::exp(-k * k / (2 * sigma * sigma)) * (derive ? k : 1);
      sum += weight * image[i + (std::clamp<int64_t>(at + k, 0, size - 1) - at) * stride];
      norm += weight * (derive ? k * options.spacing[axis] : 1);
    }
    result[i] = sum / norm;
  }
  return result;
}

std::vector<double>
Reference(bool gradient, const std::vector<double> & image, const Shape & shape, const GaussianOptions & options)
{
  const auto filter = [&](int derivedAxis) {
    std::vector<double> result = image;
    for (int axis = 0; axis < 3; ++axis)
    {
      result = ReferencePass(result, shape, axis, options, axis == derivedAxis);
    }
    return result;
  };
  std::vector<double> result = filter(gradient ? 0 : -1);
  if (gradient)
  {
    const std::vector<double> dy = filter(1);
    const std::vector<double> dz = filter(2);
    for (size_t i = 0; i < result.size(); ++i)
    {
      result[i] = std::hypot(result[i], dy[i], dz[i]);
    }
  }
  return result;
}

CUDASEG_BACKEND_SUITE(Gaussian);

TYPED_TEST(Gaussian, EveryPixelTypeMatchesTheReference)
{
  const GaussianOptions options{ { 1, 1.5, 1 }, { 0.45, 1, 2.5 } };
  ForEachType(PixelTypes{}, [&](auto zero) {
    using T = decltype(zero);
    for (const Shape & shape : { Shape{ 37, 19, 6 }, Shape{ 20, 150 }, Shape{ 1, 2, 3 }, Shape{} })
    {
      const std::vector<T> image = Noise<T>(shape, 256, 1, std::is_signed_v<T> ? -128 : 0);
      for (const bool gradient : { false, true })
      {
        const auto                actual = Filter(On(TypeParam::value), gradient, image, shape, options);
        const std::vector<double> expected = Reference(gradient, { image.begin(), image.end() }, shape, options);
        for (size_t i = 0; i < actual.size(); ++i)
        {
          ASSERT_NEAR(actual[i], expected[i], sizeof(T) == 8 ? 1e-10 : 1e-4) << i << ", gradient " << gradient;
        }
      }
    }
  });
}

TYPED_TEST(Gaussian, IsCloseToTheContinuousGaussian)
{
  // A sinusoid of frequency w comes out scaled by exp(-(w sigma)^2 / 2). The tails beyond 4 sigma hold 6.3e-5 of
  // the weight and 1.1e-3 of the slope, and renormalising can double the error. docs/filters/gaussian.md quotes the
  // bounds.
  const Shape shape{ 300 };
  for (const double sigma : { 1.0, 1.12, 1.37, 2.0, 3.12, 8.0 })
  {
    const auto frequency = [sigma](int step) { return 0.05 / sigma * std::pow(1.3, step); };
    for (int step = 0; frequency(step) < M_PI / 2; ++step)
    {
      const double        w = frequency(step);
      std::vector<double> wave(shape.nx);
      for (size_t x = 0; x < wave.size(); ++x)
      {
        wave[x] = std::sin(w * x);
      }
      const auto   smooth = Filter(On(TypeParam::value), false, wave, shape, { { sigma, sigma, sigma } });
      const auto   gradient = Filter(On(TypeParam::value), true, wave, shape, { { sigma, sigma, sigma } });
      const double gain = std::exp(-w * w * sigma * sigma / 2);
      for (int x = 40; x < 260; ++x)
      {
        ASSERT_NEAR(smooth[x], gain * wave[x], 1.3e-4) << sigma << ", " << w;
        ASSERT_NEAR(gradient[x], gain * w * std::abs(std::cos(w * x)), 2.3e-3 * w) << sigma << ", " << w;
      }
    }
  }
}

TYPED_TEST(Gaussian, SigmaZeroCopiesAndTakesCentralDifferences)
{
  const std::vector<int16_t> row{ 0, 4, 4, -8 };
  const GaussianOptions      options{ { 0, 0, 0 }, { 2, 1, 1 } };
  EXPECT_EQ(Filter(On(TypeParam::value), false, row, { 4 }, options), (std::vector<float>{ 0, 4, 4, -8 }));
  EXPECT_EQ(Filter(On(TypeParam::value), true, row, { 4 }, options), (std::vector<float>{ 1, 1, 3, 3 }));
}

TYPED_TEST(Gaussian, ConstantImageHasNoGradientAtAll)
{
  const Shape shape{ 21, 12, 11 };
  EXPECT_EQ(Filter(On(TypeParam::value), true, std::vector<float>(shape.Count(), 0.1F), shape, {}),
            std::vector<float>(shape.Count(), 0));
}

TYPED_TEST(Gaussian, BytesAreTheSameEverywhere)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    const Shape    shape{ 35, 140, 5 };
    std::vector<T> image = Noise<T>(shape, ~0U, 2);
    if constexpr (std::is_floating_point_v<T>)
    {
      image[100] = -std::numeric_limits<T>::quiet_NaN();
      image[3000] = image[3002] = std::numeric_limits<T>::infinity();
    }
    for (const bool gradient : { false, true })
    {
      const auto expected = Filter(On(TypeParam::value), gradient, image, shape, {});
      ForEachCpuSetUp([&](const ContextOptions & where) {
        EXPECT_TRUE(SameBytes(Filter(where, gradient, image, shape, {}), expected));
      });
    }
  });
}

TYPED_TEST(Gaussian, SlabWithItsMarginGivesTheSameBytes)
{
  // Large enough that the device works in two slabs of its own.
  const Shape                shape{ 512, 400, 11 };
  const GaussianOptions      options{ { 0, 0, 0.5 } };
  const std::vector<uint8_t> image = Noise<uint8_t>(shape, 256, 3);
  const std::vector<float>   whole = Filter(On(TypeParam::value), true, image, shape, options);
  const std::vector<uint8_t> part(image.end() - 4 * shape.Slice(), image.end());
  const std::vector<float>   slab = Filter(On(Backend::Cpu), true, part, { shape.nx, shape.ny, 4 }, options);
  EXPECT_TRUE(
    std::equal(slab.begin() + GaussianRadius(0.5, 1) * shape.Slice(), slab.end(), whole.end() - 2 * shape.Slice()));
}

TYPED_TEST(Gaussian, APowerOfTwoScalesTheResultExactly)
{
  const Shape shape{ 35, 9, 3 };
  const auto  check = [&](auto zero, std::initializer_list<int> exponents) {
    using T = decltype(zero);
    const auto scaled = [](std::vector<T> values, int exponent) {
      std::transform(
        values.begin(), values.end(), values.begin(), [=](T value) { return std::ldexp(value, exponent); });
      return values;
    };
    const std::vector<T> image = Noise<T>(shape, 256, 4, -128);
    for (const bool gradient : { false, true })
    {
      const std::vector<T> plain = Filter(On(Backend::Cpu), gradient, image, shape, {});
      for (const int exponent : exponents)
      {
        EXPECT_EQ(Filter(On(TypeParam::value), gradient, scaled(image, exponent), shape, {}), scaled(plain, exponent))
          << exponent;
      }
    }
  };
  check(0.0F, { -84, -43, 37, 70, 120 });
  check(0.0, { -950, -403, 397, 600, 1016 });
}

TYPED_TEST(Gaussian, FinitePixelsGiveFiniteResults)
{
  constexpr float          Top = std::numeric_limits<float>::max();
  const std::vector<float> row{ -Top, -Top, Top, Top };
  EXPECT_EQ(Filter(On(TypeParam::value), true, row, { 4 }, { { 0, 0, 0 }, { 0.01, 1, 1 } }),
            (std::vector<float>{ 0, Top, Top, 0 }));
  for (const float end : { -Top, Top })
  {
    for (const float value : Filter(On(TypeParam::value), false, std::vector<float>(9, end), { 3, 3 }, {}))
    {
      EXPECT_NEAR(value / end, 1, 1e-6);
    }
  }
}

TYPED_TEST(Gaussian, AnOffsetDoesNotChangeTheGradientOfIntegers)
{
  const Shape                shape{ 35, 9, 3 };
  const std::vector<int32_t> image = Noise<int32_t>(shape, 256, 5);
  const std::vector<double>  expected = Reference(true, { image.begin(), image.end() }, shape, {});
  const auto                 check = [&](auto offset) {
    std::vector<decltype(offset)> moved(image.size());
    std::transform(image.begin(), image.end(), moved.begin(), [=](int32_t value) { return value + offset; });
    const std::vector<float> actual = Filter(On(TypeParam::value), true, moved, shape, {});
    for (size_t i = 0; i < actual.size(); ++i)
    {
      ASSERT_NEAR(actual[i], expected[i], 1e-5) << offset;
    }
  };
  check(1 << 20);
  check(-2000000000);
  check(4000000000U);
}

TYPED_TEST(Gaussian, OneWideIntegerChangesNothingBeyondItsReach)
{
  std::vector<int32_t> row = Noise<int32_t>({ 40 }, 60000, 6);
  std::vector<float>   narrow = Filter(On(TypeParam::value), true, row, { 40 }, {});
  row.back() = 1 << 30;
  const std::vector<float> wide = Filter(On(TypeParam::value), true, row, { 40 }, {});
  EXPECT_TRUE(std::equal(narrow.begin(), narrow.end() - 1 - GaussianRadius(1, 1), wide.begin()));
}

TYPED_TEST(Gaussian, AbsurdSpacingIsRefused)
{
  for (const double spacing : { 1e-300, 1e300 })
  {
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "spacing", [&] {
      Filter(On(TypeParam::value), true, std::vector<float>(4), { 2, 2 }, { { 0, 0, 0 }, { 1, spacing, 1 } });
    }));
  }
}

TYPED_TEST(Gaussian, BadSigmaIsRefused)
{
  for (const double sigma : { -1.0, 1e9, std::nan("") })
  {
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "sigma", [&] {
      Filter(On(TypeParam::value), false, std::vector<float>(2), { 2 }, { { sigma, 1, 1 } });
    }));
  }
}
} // namespace
} // namespace cudaseg::test
