// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/pointwise/rescale.h"
#include "support/awkward_values.h"
#include "support/backends.h"

#include <algorithm>
#include <functional>

namespace cudaseg::test
{
namespace
{
using AllTypes = TypeList<uint8_t, int16_t, uint16_t, int32_t, uint32_t, uint64_t, float, double>;
template <typename T>
using Limits = std::numeric_limits<T>;

/** More than the largest GPU tile, and no multiple of a batch. */
constexpr int64_t Count = 8192 + 333;
constexpr double  NaN = Limits<double>::quiet_NaN();
constexpr double  Infinity = Limits<double>::infinity();

/** Pixels of any type, so that the harness is compiled once. */
struct Array
{
  template <typename T>
  Array(const std::vector<T> & values)
    : type(ElementType::Of<T>())
    , bytes(reinterpret_cast<const uint8_t *>(values.data()),
            reinterpret_cast<const uint8_t *>(values.data() + values.size()))
  {}

  ElementType          type;
  std::vector<uint8_t> bytes;
};

using Operation = std::function<void(Context &, ConstPixels, ConstPixels, Pixels, int64_t)>;

/** How many pixels each array is from an aligned address. */
struct Layout
{
  size_t a = 0;
  size_t b = 0;
  size_t output = 0;
  bool   inPlace = false;
};

void
ExpectOnce(const ContextOptions & options,
           const Layout &         layout,
           const Array &          a,
           const Array &          b,
           const Array &          expected,
           const Operation &      operation)
{
  Context    context(options);
  const auto place = [&](std::vector<uint8_t> bytes, size_t offset) {
    bytes.insert(bytes.begin(), offset, 0x5a);
    bytes.insert(bytes.end(), 64, 0x5a);
    return bytes;
  };
  const size_t          offsetA = layout.a * a.type.bytes;
  const size_t          offsetB = layout.b * b.type.bytes;
  const size_t          offset = layout.inPlace ? offsetA : layout.output * expected.type.bytes;
  const Buffer<uint8_t> first(context, place(a.bytes, offsetA));
  const Buffer<uint8_t> second(context, place(b.bytes, offsetB));
  const Buffer<uint8_t> third(context, place(std::vector<uint8_t>(expected.bytes.size(), 0xa5), offset));
  const auto &          output = layout.inPlace ? first : third;
  operation(context,
            { first.Data() + offsetA, a.type },
            { second.Data() + offsetB, b.type },
            { output.Data() + offset, expected.type },
            static_cast<int64_t>(a.bytes.size() / a.type.bytes));
  EXPECT_TRUE(SameBytes(ToVector(context, output), place(expected.bytes, offset))) << "counted in bytes";
}

/** Aligned under each instruction set, with each array out of alignment, and in place. Nothing else may be written. */
void
Expect(Backend backend, const Array & a, const Array & b, const Array & expected, const Operation & operation)
{
  for (const std::string & name : backend == Backend::Cpu ? InstructionSets() : std::vector<std::string>{ "" })
  {
    SCOPED_TRACE(name);
    SetInstructionSet(name);
    ExpectOnce(On(backend), {}, a, b, expected, operation);
  }
  SetInstructionSet("");
  for (const Layout & layout :
       { Layout{ 1, 0, 0 }, Layout{ 0, 1, 0 }, Layout{ 0, 0, 3 }, Layout{ 0, 0, 0, a.type == expected.type } })
  {
    ExpectOnce(On(backend), layout, a, b, expected, operation);
  }
}

template <typename TFunction>
auto
Tabulate(int64_t count, const TFunction & function)
{
  std::vector<decltype(function(0))> values(count);
  for (int64_t i = 0; i < count; ++i)
  {
    values[i] = function(i);
  }
  return values;
}

template <typename T>
T
Reference(Arithmetic operation, T a, T b)
{
  using Wide =
    std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
  const Wide x = a;
  const Wide y = b;
  switch (operation)
  {
    case Arithmetic::Add:
      return OneNaN(static_cast<T>(x + y));
    case Arithmetic::Subtract:
      return OneNaN(static_cast<T>(x - y));
    case Arithmetic::Multiply:
      return OneNaN(static_cast<T>(x * y));
    case Arithmetic::Divide:
      return std::abs(static_cast<double>(b)) <= static_cast<T>(0.1 * Limits<T>::epsilon())
               ? Limits<T>::max()
               : OneNaN(static_cast<T>(x / y));
    case Arithmetic::Maximum:
      return a > b ? a : b;
    default:
      return a < b ? a : b;
  }
}

/** A long double holds every pixel value exactly. */
template <typename TOutput>
TOutput
Saturated(long double value)
{
  if constexpr (std::is_integral_v<TOutput>)
  {
    value = std::isnan(value) ? 0 : std::clamp<long double>(value, Limits<TOutput>::lowest(), Limits<TOutput>::max());
  }
  return OneNaN(static_cast<TOutput>(value));
}

Operation
Combining(Arithmetic operation)
{
  return [=](Context & context, ConstPixels a, ConstPixels b, Pixels output, int64_t count) {
    Combine(context, operation, a, b, output, count);
  };
}

void
Casting(Context & context, ConstPixels a, ConstPixels, Pixels output, int64_t count)
{
  Cast(context, a, output, count);
}

Operation
Mapping(const LinearMap & map)
{
  return [=](Context & context, ConstPixels a, ConstPixels, Pixels output, int64_t count) {
    MapLinearly(context, a, output, count, map);
  };
}

Operation
Thresholding(const Thresholds & thresholds)
{
  return [=](Context & context, ConstPixels a, ConstPixels, Pixels output, int64_t count) {
    BinaryThreshold(context, a, output, count, thresholds);
  };
}

Operation
Masking(const MaskValues & values)
{
  return [=](Context & context, ConstPixels a, ConstPixels b, Pixels output, int64_t count) {
    Mask(context, a, b, output, count, values);
  };
}

CUDASEG_BACKEND_SUITE(Pointwise);

TYPED_TEST(Pointwise, LiteralCases)
{
  using Bytes = std::vector<uint8_t>;
  using Ints = std::vector<int32_t>;
  const Backend backend = TypeParam::value;
  const int32_t lowest = Limits<int32_t>::lowest();
  const int32_t highest = Limits<int32_t>::max();
  Expect(backend, Bytes{ 1, 200 }, Bytes{ 2, 100 }, Bytes{ 3, 44 }, Combining(Arithmetic::Add));
  Expect(backend, Ints{ -7, 5, lowest }, Ints{ 2, 0, -1 }, Ints{ -3, highest, lowest }, Combining(Arithmetic::Divide));
  const std::vector<double> reals{ -1.9, 1.9, 300, NaN, Infinity, -Infinity };
  Expect(backend, reals, reals, Bytes{ 0, 1, 255, 0, 255, 0 }, Casting);
  Expect(backend, reals, reals, Ints{ -1, 1, 300, 0, highest, lowest }, Casting);
  Expect(backend, reals, reals, Bytes{ 6, 13, 99, 5, 99, 5 }, Mapping({ 2, 10, 5, 99 }));
  Expect(backend, reals, reals, Ints{ 4, -8, -8, 4, 4, 4 }, Thresholding({ 1.9, 300.0, -8, 4 }));
  Expect(backend, Ints{ 1, 2, 3 }, std::vector<float>{ -0.0F, 0.5F, 0 }, Ints{ 9, 2, 9 }, Masking({ 0.0F, 9 }));
  Expect(backend, Bytes{}, Bytes{}, Bytes{}, Combining(Arithmetic::Add));
}

TYPED_TEST(Pointwise, ArithmeticOnImagesAndConstantsMatchesWideArithmetic)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    const auto a = AwkwardPixels<T>(Count);
    const auto b = AwkwardPixels<T>(Count, 64);
    const auto value = static_cast<T>(-7);
    for (const Arithmetic operation : { Arithmetic::Add,
                                        Arithmetic::Subtract,
                                        Arithmetic::Multiply,
                                        Arithmetic::Divide,
                                        Arithmetic::Maximum,
                                        Arithmetic::Minimum })
    {
      SCOPED_TRACE(static_cast<int>(operation));
      for (const int constant : { 0, 1, 2 }) // Which operand is one, if any.
      {
        const auto expected = Tabulate(Count, [&](int64_t i) {
          return Reference(operation, constant == 1 ? value : a[i], constant == 2 ? value : b[i]);
        });
        Expect(TypeParam::value,
               a,
               b,
               expected,
               [&](Context & context, AnyOperand x, AnyOperand y, Pixels output, int64_t count) {
                 const AnyOperand fixed = Operand<T>::Constant(value);
                 Combine(context, operation, constant == 1 ? fixed : x, constant == 2 ? fixed : y, output, count);
               });
      }
    }
  });
}

TYPED_TEST(Pointwise, QuotientsNextToWholeNumbersAreRoundedTowardZero)
{
  ForEachType(TypeList<uint16_t, uint32_t>{}, [](auto zero) {
    using T = decltype(zero);
    const auto b = Tabulate(65535, [](int64_t i) { return static_cast<T>(i + 1); });
    for (const int below : { 0, 1 })
    {
      const auto a = Tabulate(65535, [&](int64_t i) { return static_cast<T>(Limits<T>::max() / b[i] * b[i] - below); });
      const auto expected = Tabulate(65535, [&](int64_t i) { return static_cast<T>(Limits<T>::max() / b[i] - below); });
      Expect(TypeParam::value, a, b, expected, Combining(Arithmetic::Divide));
    }
  });
}

TYPED_TEST(Pointwise, AbsDropsTheSign)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, T>;
    const auto a = AwkwardPixels<T>(Count);
    const auto expected = Tabulate(Count, [&](int64_t i) { return OneNaN(static_cast<T>(std::abs(Wide{ a[i] }))); });
    Expect(TypeParam::value,
           a,
           a,
           expected,
           [](Context & context, ConstPixels x, ConstPixels, Pixels output, int64_t count) {
             Abs(context, x, output, count);
           });
  });
}

/** The pixels of each type, and their exact values. */
struct Input
{
  Array                    pixels;
  std::vector<long double> values;
};

template <typename... T>
std::vector<Input>
Inputs(TypeList<T...>)
{
  const auto input = [](const auto & pixels) { return Input{ pixels, { pixels.begin(), pixels.end() } }; };
  return { input(AwkwardPixels<T>(Count))... };
}

std::string
NameOf(ElementType type)
{
  return (type.isFloat ? "from float" : type.isSigned ? "from int" : "from uint") + std::to_string(8 * type.bytes);
}

TYPED_TEST(Pointwise, CastWrapsIntegersAndSaturatesReals)
{
  for (const Input & input : Inputs(PixelTypes{}))
  {
    SCOPED_TRACE(NameOf(input.pixels.type));
    ForEachType(PixelTypes{}, [&](auto zero) {
      using To = decltype(zero);
      const auto expected = Tabulate(Count, [&](int64_t i) {
        const long double value = input.values[i];
        return input.pixels.type.isFloat ? Saturated<To>(value) : static_cast<To>(static_cast<int64_t>(value));
      });
      const bool copied = input.pixels.type == ElementType::Of<To>();
      Expect(TypeParam::value, input.pixels, input.pixels, copied ? input.pixels : Array(expected), Casting);
    });
  }
}

TYPED_TEST(Pointwise, LinearMapStaysWithinItsLimits)
{
  for (const Input & input : Inputs(PixelTypes{}))
  {
    SCOPED_TRACE(NameOf(input.pixels.type));
    ForEachType(PixelTypes{}, [&](auto zero) {
      using To = decltype(zero);
      for (const LinearMap & map :
           { LinearMap{ 1.7, -0.3, Limits<To>::lowest(), Limits<To>::max() }, LinearMap{ -0.1, 20, 3, 30 } })
      {
        const auto expected = Tabulate(Count, [&](int64_t i) {
          const auto value = Saturated<To>(static_cast<double>(input.values[i]) * map.scale + map.shift);
          return std::is_integral_v<To> && std::isnan(input.values[i])
                   ? static_cast<To>(map.lowest)
                   : std::clamp(value, static_cast<To>(map.lowest), static_cast<To>(map.highest));
        });
        Expect(TypeParam::value, input.pixels, input.pixels, expected, Mapping(map));
      }
    });
  }
}

TYPED_TEST(Pointwise, ThresholdsAreInclusive)
{
  ForEachType(AllTypes{}, [](auto zero) {
    using T = decltype(zero);
    const auto a = AwkwardPixels<T>(Count);
    const T    low = std::is_signed_v<T> ? static_cast<T>(-2) : 2;
    for (const auto & range : { std::pair<T, T>(low, 100), { 0, 0 }, { Limits<T>::lowest(), Limits<T>::max() } })
    {
      const auto expect = [&](auto inside, auto outside) {
        const auto expected =
          Tabulate(Count, [&](int64_t i) { return range.first <= a[i] && a[i] <= range.second ? inside : outside; });
        Expect(TypeParam::value, a, a, expected, Thresholding({ range.first, range.second, inside, outside }));
      };
      expect(uint8_t{ 255 }, uint8_t{ 1 });
      expect(int16_t{ -300 }, int16_t{ 4 });
      expect(1.5F, -0.0F);
      expect(uint64_t{ 1 } << 40, uint64_t{ 3 });
    }
  });
}

TYPED_TEST(Pointwise, MaskKeepsEveryBitOfWhatItDoesNotHide)
{
  ForEachType(AllTypes{}, [](auto zero) {
    using TMask = decltype(zero);
    const auto mask = AwkwardPixels<TMask>(Count, 64);
    for (const TMask masking : { TMask{}, static_cast<TMask>(-1) })
    {
      const auto expect = [&](auto outside) {
        const auto a = AwkwardPixels<decltype(outside)>(Count);
        const auto expected = Tabulate(Count, [&](int64_t i) { return mask[i] != masking ? a[i] : outside; });
        Expect(TypeParam::value, a, mask, expected, Masking({ masking, outside }));
      };
      expect(uint8_t{ 9 });
      expect(int16_t{ -300 });
      expect(1.5F);
      expect(uint64_t{ 1 } << 40);
    }
  });
}

TYPED_TEST(Pointwise, WrongRequestsNameTheirCause)
{
  Context               context(On(TypeParam::value));
  const Buffer<float>   reals(context, 1);
  const Buffer<uint8_t> bytes(context, 1);
  const Buffer<int8_t>  unlisted(context, 1);
  const auto            fails = [](const char * text, const std::function<void()> & call) {
    return Fails(ErrorKind::InvalidInput, text, call);
  };
  EXPECT_TRUE(
    fails("one pixel type", [&] { Combine(context, Arithmetic::Add, reals.Data(), bytes.Data(), reals.Data(), 1); }));
  EXPECT_TRUE(fails("unsupported type", [&] { Cast(context, unlisted.Data(), bytes.Data(), 1); }));
  EXPECT_TRUE(
    fails("values of its type", [&] { MapLinearly(context, reals.Data(), bytes.Data(), 1, { 1, 0, 0, 256 }); }));
  EXPECT_TRUE(fails("lower threshold", [] { Thresholding({ 2, 1, 0, 0 }); }));
  EXPECT_TRUE(
    fails("thresholds", [&] { BinaryThreshold(context, reals.Data(), reals.Data(), 1, { 1, 2, 0.F, 0.F }); }));
  EXPECT_TRUE(fails("masking value", [&] { Mask(context, reals.Data(), bytes.Data(), reals.Data(), 1, { 0, 0.F }); }));
  EXPECT_TRUE(fails("minimum", [] { FitRescale(ElementType::Of<float>(), { 0, 1 }, { 1, 0 }); }));
  EXPECT_TRUE(fails("minimum", [] { FitRescale(ElementType::Of<float>(), { 0, 1 }, { NaN, 0 }); }));
}

TEST(CpuPointwise, ManyTasksGiveTheSameBytesOnAnyThreads)
{
  const int64_t count = 1'000'003;
  const auto    a = AwkwardPixels<float>(count);
  const auto    b = AwkwardPixels<float>(count, 64);
  const Array   expected = Tabulate(count, [&](int64_t i) { return Reference(Arithmetic::Divide, a[i], b[i]); });
  ForEachCpuSetUp([&](const ContextOptions & options) {
    ExpectOnce(options, { 1, 0, 0, true }, a, b, expected, Combining(Arithmetic::Divide));
  });
}
} // namespace
} // namespace cudaseg::test
