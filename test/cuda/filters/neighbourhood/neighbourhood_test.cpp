// SPDX-License-Identifier: Apache-2.0
#include "reference.h"
#include "support/backends.h"
#include "support/reliefs.h"

#include <functional>

namespace cudaseg::test
{
namespace
{
using Filter = std::function<void(Context &, ConstPixels, Pixels)>;
using Bytes = std::vector<uint8_t>;

template <typename T>
constexpr ElementType TypeOf = ElementType::Of<T>();

const std::vector<ElementType> g_Types{ TypeOf<uint8_t>,  TypeOf<int16_t>, TypeOf<uint16_t>, TypeOf<int32_t>,
                                        TypeOf<uint32_t>, TypeOf<float>,   TypeOf<double> };

std::string
Describe(ElementType type, const Shape & box)
{
  return (testing::Message() << (type.isFloat ? "float" : (type.isSigned ? "int" : "uint")) << 8 * type.bytes
                             << ", box " << box.nx << ' ' << box.ny << ' ' << box.nz)
    .GetString();
}

/** Integers are truncated and saturate. The sign of a NaN is kept. */
Bytes
Encode(const Values & values, ElementType type)
{
  Bytes bytes(values.size() * type.bytes);
  Pixels(bytes.data(), type).Visit(PixelTypes{}, [&](auto * pixels) {
    using Limits = std::numeric_limits<Pointee<decltype(pixels)>>;
    for (double value : values)
    {
      if (Limits::is_integer)
      {
        value = std::isnan(value) ? 0 : std::clamp<double>(value, Limits::lowest(), Limits::max());
      }
      *pixels++ = static_cast<decltype(Limits::max())>(value);
    }
  });
  return bytes;
}

Values
Decode(const Bytes & bytes, ElementType type)
{
  Values values;
  ConstPixels(bytes.data(), type).Visit(PixelTypes{}, [&](auto * pixels) {
    values.assign(pixels, pixels + bytes.size() / type.bytes);
  });
  return values;
}

/** What a filter should write for these results. */
Values
AsPixels(Values values, ElementType type)
{
  std::replace_if(values.begin(), values.end(), [](double value) { return std::isnan(value); }, NaN);
  return Decode(Encode(values, type), type);
}

/** Noise over all of an integer type or over many powers of two, with a flat stretch, and one of `specials` in about
 * every `rarity` voxels. */
Values
Sample(const Shape & shape, ElementType type, const Values & specials = {}, uint32_t rarity = 1)
{
  std::mt19937 random(type.bytes);
  Values       values(shape.Count());
  for (double & value : values)
  {
    const double fraction = static_cast<double>(random()) / 0x1p32 - (type.isSigned ? 0.5 : 0);
    value = type.isFloat ? std::ldexp(fraction / 3, static_cast<int>(random() % 40) - 20)
                         : std::ldexp(fraction, 8 * type.bytes);
    if (!specials.empty() && random() % rarity == 0)
    {
      value = specials[random() % specials.size()];
    }
  }
  std::fill_n(values.begin(), values.size() / 5, 7);
  return Decode(Encode(values, type), type);
}

/** Infinities stand for an integer type's extremes. */
const Values g_Specials{ NaN, -NaN, Infinity, -Infinity, 0.0, -0.0, 0x1p-149, -0x1.fffffep127, 0x1.fffffep127 };

/** Runs a filter on arrays that start one element past an aligned address. */
Values
Apply(const ContextOptions & options,
      const Filter &         filter,
      Values                 image,
      ElementType            from,
      ElementType            to,
      int64_t                count)
{
  Context context(options);
  image.insert(image.begin(), 0);
  const Buffer<uint8_t> input(context, Encode(image, from));
  const Buffer<uint8_t> output(context, Encode(Values(count + 1, 99), to));
  filter(context, { input.Data() + from.bytes, from }, { output.Data() + to.bytes, to });
  const Values results = Decode(ToVector(context, output), to);
  EXPECT_EQ(results[0], 99);
  return { results.begin() + 1, results.end() };
}

/** On the CPU, for every instruction set and thread count. */
void
ExpectBytes(Backend        backend,
            const Filter & filter,
            const Values & image,
            ElementType    from,
            ElementType    to,
            const Values & expected)
{
  const auto check = [&](const ContextOptions & options) {
    EXPECT_TRUE(SameBytes(Apply(options, filter, image, from, to, static_cast<int64_t>(expected.size())), expected));
  };
  backend == Backend::Cpu ? ForEachCpuSetUp(check) : check(On(backend));
}

Window
All(const Shape & shape)
{
  return { shape, {}, shape };
}

Filter
MeanOf(const Window & window, const Radius & radius, const Voxel & origin = {})
{
  return [=](Context & context, ConstPixels in, Pixels out) { Mean(context, in, out, window, radius, origin); };
}

Filter
MedianOf(const Window & window, const Radius & radius)
{
  return [=](Context & context, ConstPixels in, Pixels out) { Median(context, in, out, window, radius); };
}

Filter
ConvolutionOf(const Window & window, const ConvolutionOptions & options)
{
  return [=](Context & context, ConstPixels in, Pixels out) { Convolve(context, in, out, window, options); };
}

struct Case
{
  Window window;
  Radius radius;
};

/** Between them they take every method of both back ends, and cross the edges of tiles. */
const std::vector<Case> g_Cases{
  { All({ 1, 1, 1 }), { 1, 1, 1 } },
  { All({ 5, 3, 2 }), { 0, 0, 0 } },
  { All({ 37, 35, 1 }), { 1, 1, 0 } },
  { All({ 1100, 3, 1 }), { 2, 2, 0 } },
  { All({ 35, 9, 10 }), { 1, 1, 1 } },
  { All({ 3, 35, 5 }), { 2, 2, 2 } },
  { All({ 1, 20, 9 }), { 0, 3, 1 } },
  { All({ 19, 7, 1 }), { 3, 1, 2 } },
  { All({ 140, 3, 1 }), { 75, 2, 0 } },
  { All({ 4, 134, 1 }), { 6, 20, 0 } },
  { { { 12, 11, 38 }, { 5, 4, 2 }, { 3, 2, 35 } }, { 4, 5, 6 } },
  { All({ 4, 3, 2 }), { 9, 10, 8 } },
  { { { 40, 30, 9 }, { 3, 7, 2 }, { 33, 5, 4 } }, { 5, 1, 0 } },
  { { { 40, 30, 1 }, { 9, 4, 0 }, { 20, 25, 1 } }, { 1, 2, 0 } },
  { { { 90, 9, 2 }, { 1, 2, 0 }, { 81, 7, 2 } }, { 1, 1, 0 } },
};

CUDASEG_BACKEND_SUITE(Neighbourhood);

TYPED_TEST(Neighbourhood, GivesTheResultsOfLiteralCases)
{
  const auto expect = [](const Filter & filter, const Values & image, const Values & expected) {
    ExpectBytes(TypeParam::value, filter, image, TypeOf<int16_t>, TypeOf<int16_t>, expected);
  };
  const Window row = All({ 5, 1, 1 });
  expect(MeanOf(row, { 1, 0, 0 }), { 3, 4, -9, 0, 8 }, { 3, 0, -1, 0, 5 });
  expect(MedianOf(row, { 1, 0, 0 }), { 3, 4, -9, 0, 8 }, { 3, 3, 0, 0, 8 });
  expect(ConvolutionOf(row, { { 3, 1, 1 }, { 1, 2, 3 } }), { 0, 0, 1, 0, 0 }, { 0, 1, 2, 3, 0 });
  expect(ConvolutionOf(row, { { 2, 1, 1 }, { 1, 2 } }), { 0, 0, 1, 0, 0 }, { 0, 1, 2, 0, 0 });
  expect(ConvolutionOf(row, { { 2, 1, 1 }, { 1, 3 }, true }), { 0, 0, 8, 0, 0 }, { 0, 2, 6, 0, 0 });
  expect(
    ConvolutionOf(row, { { 3, 1, 1 }, { 0, 0, 1 }, false, Border::Periodic }), { 1, 2, 3, 4, 5 }, { 5, 1, 2, 3, 4 });
  expect(
    ConvolutionOf(row, { { 3, 1, 1 }, { 0, 0, 1 }, false, Border::Constant, 9 }), { 1, 2, 3, 4, 5 }, { 9, 1, 2, 3, 4 });
  expect(ConvolutionOf(row, { {}, { 20000 } }), { -2, -1, 0, 1, 2 }, { -32768, -20000, 0, 20000, 32767 });
}

TYPED_TEST(Neighbourhood, MeanOfIntegersIsExact)
{
  for (size_t i = 0; i < g_Cases.size() * 5; ++i)
  {
    const auto & [window, radius] = g_Cases[i / 5];
    const ElementType type = g_Types[i % 5];
    SCOPED_TRACE(Describe(type, BoxOf(radius)));
    const Values image = Sample(window.whole, type, g_Specials, 3);
    const Values means = ReferenceMean(image, window, radius);
    for (const ElementType to : { type, g_Types[i % 7] })
    {
      ExpectBytes(TypeParam::value, MeanOf(window, radius), image, type, to, AsPixels(means, to));
    }
  }
}

TYPED_TEST(Neighbourhood, MeanOfExtremesDoesNotOverflow)
{
  // The first box is the largest whose sums are 32-bit.
  for (const Radius & radius : { Radius{ 16383, 0, 0 }, Radius{ 16384, 0, 0 }, Radius{ 30, 30, 30 } })
  {
    for (const ElementType type : { TypeOf<int16_t>, TypeOf<uint16_t>, TypeOf<uint32_t> })
    {
      const Values image = AsPixels(Values(8, type.isSigned ? -Infinity : Infinity), type);
      ExpectBytes(TypeParam::value, MeanOf(All({ 2, 2, 2 }), radius), image, type, type, image);
    }
  }
}

TYPED_TEST(Neighbourhood, MeanOfFloatsIsCloseAndTheSameEverywhere)
{
  for (const auto & [window, radius] : g_Cases)
  {
    for (const ElementType type : { TypeOf<float>, TypeOf<double> })
    {
      SCOPED_TRACE(Describe(type, BoxOf(radius)));
      const auto   voxels = static_cast<uint32_t>(BoxOf(radius).Count());
      Values       image = Sample(window.whole, type, g_Specials, 2 * voxels);
      const Filter filter = MeanOf(window, radius);
      const Values actual = Apply(On(Backend::Cpu), filter, image, type, TypeOf<double>, window.size.Count());
      ExpectBytes(TypeParam::value, filter, image, type, TypeOf<double>, actual);
      ExpectBytes(TypeParam::value, filter, image, type, TypeOf<float>, AsPixels(actual, TypeOf<float>));

      const Values expected = ReferenceMean(image, window, radius);
      std::transform(image.begin(), image.end(), image.begin(), [](double value) { return std::abs(value); });
      const Values scale = ReferenceMean(image, window, radius);
      for (size_t i = 0; i < actual.size(); ++i)
      {
        ASSERT_TRUE(std::isfinite(expected[i])
                      ? std::abs(actual[i] - expected[i]) <= voxels * 0x1p-52 * scale[i]
                      : actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i])))
          << actual[i] << " for " << expected[i];
      }
    }
  }
}

TYPED_TEST(Neighbourhood, MeanOfAPieceHasTheBytesOfTheWhole)
{
  const ElementType type = TypeOf<double>;
  const Shape       shape{ 30, 25, 20 };
  const Values      image = Sample(shape, type);
  const auto        cut = [](const Values & values, const Window & window) {
    return ReduceBoxes(values, window, {}, {}, [](const Values & one) { return one[0]; });
  };
  for (const auto & [r, depth] : { std::pair{ Radius{ 5, 3, 2 }, 6 }, { Radius{ 1, 4, 0 }, 1 } })
  {
    const Values whole = Apply(On(Backend::Cpu), MeanOf(All(shape), r), image, type, type, shape.Count());
    const Window wanted{ shape, { 7, 9, 5 }, { 11, 10, depth } };
    const Window piece{ shape, { 7 - r[0], 9 - r[1], 5 - r[2] }, { 11 + 2 * r[0], 10 + 2 * r[1], depth + 2 * r[2] } };
    const Filter filter = MeanOf({ piece.size, { r[0], r[1], r[2] }, wanted.size }, r, piece.corner);
    ExpectBytes(TypeParam::value, filter, cut(image, piece), type, type, cut(whole, wanted));
  }
}

TYPED_TEST(Neighbourhood, MeanJoinsItsSlabs)
{
  const ElementType type = TypeOf<uint8_t>;
  const Shape       shape{ 2, 1030, 1030 };
  const Window      window{ shape, { 1, 500, 1 }, { 1, 2, 1028 } };
  const Values      image = Sample(shape, type);
  const Values      expected = AsPixels(ReferenceMean(image, window, { 1, 1, 2 }), type);
  EXPECT_TRUE(SameBytes(Apply(On(TypeParam::value), MeanOf(window, { 1, 1, 2 }), image, type, type, 2056), expected));
}

TYPED_TEST(Neighbourhood, MedianIsTheMiddleOfTheSortedBox)
{
  for (const auto & [window, radius] : g_Cases)
  {
    for (const ElementType type : g_Types)
    {
      SCOPED_TRACE(Describe(type, BoxOf(radius)));
      const Values image = Sample(window.whole, type, g_Specials, 3);
      const Values expected = AsPixels(ReferenceMedian(image, window, radius), type);
      ExpectBytes(TypeParam::value, MedianOf(window, radius), image, type, type, expected);
    }
  }
}

TYPED_TEST(Neighbourhood, MedianTakesEverySmallBoxAndANarrowRange)
{
  const ElementType type = TypeOf<int16_t>;
  const Window      window = All({ 17, 6, 4 });
  const Values      image = Noise<double>(window.whole, 300, 1, -150);
  for (int64_t i = 0; i < Shape{ 9, 5, 3 }.Count(); ++i)
  {
    const Voxel  at = VoxelAt({ 9, 5, 3 }, i);
    const Radius radius{ at.x, at.y, at.z * at.z };
    SCOPED_TRACE(Describe(type, BoxOf(radius)));
    const Values actual = Apply(On(TypeParam::value), MedianOf(window, radius), image, type, type, window.size.Count());
    EXPECT_TRUE(SameBytes(actual, ReferenceMedian(image, window, radius)));
  }
}

TYPED_TEST(Neighbourhood, ConvolutionSumsInRasterOrder)
{
  // The last three kernels do not fit in a GPU's shared memory.
  const std::vector<std::pair<Window, Shape>> cases{
    { All({ 1, 1, 1 }), { 3, 2, 3 } },
    { All({ 300, 35, 1 }), { 3, 4, 1 } },
    { All({ 35, 18, 10 }), { 2, 3, 3 } },
    { { { 140, 6, 2 }, { 3, 1, 0 }, { 131, 5, 2 } }, { 2, 3, 1 } },
    { { { 40, 12, 9 }, { 0, 7, 2 }, { 33, 5, 4 } }, { 5, 1, 4 } },
    { All({ 9, 5, 6 }), { 9, 8, 9 } },
    { All({ 5, 4, 2 }), { 20, 35, 2 } },
    { All({ 7, 3, 2 }), { 331, 2, 1 } },
  };
  size_t turn = 0;
  for (const auto & [window, size] : cases)
  {
    for (const ElementType type : g_Types)
    {
      SCOPED_TRACE(Describe(type, size));
      ConvolutionOptions options{ size, Noise<double>(size, 7, 3, -2), false, static_cast<Border>(++turn % 3), 11 };
      for (double & weight : options.kernel)
      {
        weight /= static_cast<double>(size.Count());
      }
      const Values image = Sample(window.whole, type, g_Specials, 2 * size.Count());
      const Values sums = ReferenceConvolution(image, window, options);
      for (const ElementType to : { type, g_Types[turn / 7 % 7] })
      {
        ExpectBytes(TypeParam::value, ConvolutionOf(window, options), image, type, to, AsPixels(sums, to));
      }
    }
  }
}

TYPED_TEST(Neighbourhood, NamesTheCauseOfBadParameters)
{
  const auto fails = [](const Filter & filter, const char * text, ElementType to = TypeOf<float>) {
    return Fails(
      ErrorKind::InvalidInput, text, [&] { Apply(On(TypeParam::value), filter, { 1, 2 }, TypeOf<float>, to, 2); });
  };
  const Window pair = All({ 2, 1, 1 });
  EXPECT_TRUE(fails(MeanOf(pair, { 1, -1, 0 }), "radius -1"));
  EXPECT_TRUE(fails(MeanOf(pair, { MaximumRadius + 1, 0, 0 }), "out of range"));
  EXPECT_TRUE(fails(MeanOf({ pair.whole, { 1, 0, 0 }, pair.size }, {}), "inside the input"));
  EXPECT_TRUE(fails(MedianOf(pair, { MaximumRadius, MaximumRadius, MaximumRadius }), "smaller radius"));
  EXPECT_TRUE(fails(MedianOf(pair, {}), "pixel type", TypeOf<double>));
  EXPECT_TRUE(fails(ConvolutionOf(pair, { { 0, 1, 1 }, {} }), "at least one pixel"));
  EXPECT_TRUE(fails(ConvolutionOf(pair, { { 3, 1, 1 }, { 1, 2 } }), "one weight for each"));
  EXPECT_TRUE(fails(ConvolutionOf(pair, { { 2, 1, 1 }, { 1, -1 }, true }), "sum is zero"));
}

TYPED_TEST(Neighbourhood, TakesAnEmptyImageAndCanBeCancelled)
{
  ContextOptions cancelling = On(TypeParam::value);
  cancelling.progress = [](double) { return false; };
  const auto filters = [](const Window & window) {
    return std::vector{ MeanOf(window, { 1, 1, 1 }),
                        MedianOf(window, { 1, 1, 1 }),
                        ConvolutionOf(window, { {}, { 1 } }) };
  };
  for (const Filter & filter : filters(All({ 3, 0, 1 })))
  {
    EXPECT_TRUE(Apply(On(TypeParam::value), filter, {}, TypeOf<float>, TypeOf<float>, 0).empty());
  }
  for (const Filter & filter : filters(All({ 2, 1, 1 })))
  {
    EXPECT_THROW(Apply(cancelling, filter, { 1, 2 }, TypeOf<float>, TypeOf<float>, 2), Cancelled);
  }
}
} // namespace
} // namespace cudaseg::test
