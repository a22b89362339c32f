// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/watershed/watershed.h"

#include "cudaseg/filters/gaussian/gaussian.h"
#include "cudaseg/runtime/counters.h"
#include "segmenting.h"

#include <algorithm>
#include <limits>

namespace cudaseg::test
{
namespace
{
constexpr float NaN = std::numeric_limits<float>::quiet_NaN();
constexpr float Infinity = std::numeric_limits<float>::infinity();

template <typename TLabel = uint32_t, typename T>
Labels
Segment(const ContextOptions &       where,
        const std::vector<T> &       relief,
        const Shape &                shape,
        const WatershedOptions &     options = {},
        const std::vector<uint8_t> & mask = {})
{
  Context                   context(where);
  const Buffer<T>           input(context, relief);
  const Buffer<uint8_t>     inside(context, mask);
  const Buffer<TLabel>      output(context, shape.Count());
  const uint64_t            count = Watershed(context, input.Data(), inside.Data(), output.Data(), shape, options);
  const std::vector<TLabel> labels = ToVector(context, output);
  EXPECT_EQ(count, *std::max_element(labels.begin(), labels.end()));
  return { labels.begin(), labels.end() };
}

template <typename T>
Labels
Reference(const std::vector<T> & relief, const Shape & shape, bool full, const std::vector<uint8_t> & mask = {})
{
  return ReferenceBasins({ Heights(relief), shape, full, mask });
}

template <typename T>
void
ExpectReferenceLabels(Backend                      backend,
                      const std::vector<T> &       relief,
                      const Shape &                shape,
                      const std::vector<uint8_t> & mask = {})
{
  for (const bool full : { false, true })
  {
    const Labels expected = Reference(relief, shape, full, mask);
    for (const Descent descent : { Descent::PointerJumping, Descent::PathFollowing })
    {
      EXPECT_TRUE(SameBytes(Segment(On(backend), relief, shape, { full, descent }, mask), expected))
        << shape.nx << "x" << shape.ny << "x" << shape.nz << ", full " << full << ", " << descent;
    }
  }
}

CUDASEG_BACKEND_SUITE(Basins);

TYPED_TEST(Basins, PlateauIsSplitByDistanceToItsExits)
{
  const std::vector<uint8_t> row{ 0, 5, 5, 5, 5, 5, 5, 0 };
  for (const Shape & shape : { Shape{ 8, 1, 1 }, Shape{ 1, 8, 1 }, Shape{ 1, 1, 8 } })
  {
    EXPECT_EQ(Segment(On(TypeParam::value), row, shape), (Labels{ 1, 1, 1, 1, 2, 2, 2, 2 }));
  }
}

TYPED_TEST(Basins, TiesGoToTheFirstNeighbourInRasterOrder)
{
  EXPECT_EQ(Segment(On(TypeParam::value), std::vector<float>{ 1, 2, 1 }, { 3 }), (Labels{ 1, 1, 2 }));
  EXPECT_EQ(Segment(On(TypeParam::value), std::vector<float>{ 0, 5, 5, 5, 0 }, { 5 }), (Labels{ 1, 1, 1, 2, 2 }));
}

TYPED_TEST(Basins, FlatMinimumIsOneBasinNumberedByItsFirstVoxel)
{
  // clang-format off
  const std::vector<int16_t> relief{ -1, 9, 3, 9, -1,
                                     -1, 9, 9, 9, -1,
                                     -1, -1, -1, -1, -1 };
  const Labels expected{ 1, 1, 2, 1, 1,
                         1, 1, 1, 1, 1,
                         1, 1, 1, 1, 1 };
  // clang-format on
  EXPECT_EQ(Segment(On(TypeParam::value), relief, { 5, 3 }), expected);
}

TYPED_TEST(Basins, DiagonalsJoinOnlyWhenFullyConnected)
{
  const std::vector<uint8_t> relief{ 0, 1, 1, 0 };
  EXPECT_EQ(Segment(On(TypeParam::value), relief, { 2, 2 }), (Labels{ 1, 1, 1, 2 }));
  EXPECT_EQ(Segment(On(TypeParam::value), relief, { 2, 2 }, { true }), (Labels{ 1, 1, 1, 1 }));
}

TYPED_TEST(Basins, NaNIsMaskedAndZerosAreEqual)
{
  const std::vector<float> relief{ 0.0F, -0.0F, 0.0F, NaN, 3, Infinity, Infinity, -Infinity, NaN };
  EXPECT_EQ(Segment(On(TypeParam::value), relief, { 9 }), (Labels{ 1, 1, 1, 0, 2, 2, 3, 3, 0 }));
}

TYPED_TEST(Basins, MaskedVoxelsAreNobodysNeighbours)
{
  const std::vector<uint8_t> relief{ 4, 3, 0, 5, 5 };
  EXPECT_EQ(Segment(On(TypeParam::value), relief, { 5 }, {}, { 1, 255, 0, 1, 1 }), (Labels{ 1, 1, 0, 2, 2 }));
  EXPECT_EQ(Segment(On(TypeParam::value), relief, { 5 }, {}, { 0, 0, 0, 0, 0 }), Labels(5, 0));
}

TYPED_TEST(Basins, OneVoxelAndAConstantImageAreOneBasin)
{
  EXPECT_EQ(Segment(On(TypeParam::value), std::vector<double>{ 7 }, {}), Labels{ 1 });
  const Shape shape{ 70, 9, 11 };
  EXPECT_EQ(Segment(On(TypeParam::value), std::vector<uint8_t>(shape.Count(), 255), shape), Labels(shape.Count(), 1));
}

TYPED_TEST(Basins, ValuesAreComparedInTheirOwnType)
{
  // As floats these would all be equal; as signed numbers the first would be lowest.
  std::vector<uint32_t> relief(200);
  for (uint32_t i = 0; i < relief.size(); ++i)
  {
    relief[i] = 0x80000001U - i % 3;
  }
  ExpectReferenceLabels(TypeParam::value, relief, { 200 });
}

TYPED_TEST(Basins, EveryPixelTypeMatchesTheReference)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    const Shape    shape{ 71, 6, 5 };
    std::vector<T> relief = Noise<T>(shape, 5, 1, -2); // Unsigned types wrap round to their largest values.
    if constexpr (std::is_floating_point_v<T>)
    {
      for (size_t i = 0; i < relief.size(); ++i)
      {
        relief[i] = i % 17 == 0 ? NaN : (i % 2 == 0 ? -relief[i] : relief[i]);
      }
    }
    ExpectReferenceLabels(TypeParam::value, relief, shape);
    ExpectReferenceLabels(TypeParam::value, relief, shape, Noise<uint8_t>(shape, 4, 2));
  });
}

TYPED_TEST(Basins, RandomShapesMatchTheReference)
{
  std::mt19937 random(7);
  const auto size = [&](uint32_t most) { return static_cast<int64_t>(1 + random() % (random() % 4 == 0 ? 3 : most)); };
  for (uint32_t seed = 0; seed < 40; ++seed)
  {
    SCOPED_TRACE(seed);
    const Shape shape{ size(100), size(14), size(12) };
    ExpectReferenceLabels(TypeParam::value,
                          Noise<int16_t>(shape, seed % 4 == 0 ? 1000 : 1 + seed % 4, seed),
                          shape,
                          seed % 3 == 0 ? Noise<uint8_t>(shape, 3, seed) : std::vector<uint8_t>{});
  }
}

TYPED_TEST(Basins, WidePlateausMatchTheReference)
{
  for (const Shape & shape : { Shape{ 45, 40, 30 }, Shape{ 400, 300 } })
  {
    ExpectReferenceLabels(TypeParam::value, Terraces(shape, 3), shape);
  }
}

TYPED_TEST(Basins, PaddingMatchesTheReferenceHighOrLow)
{
  const Shape shape{ 64, 48, 40 };
  ExpectReferenceLabels(TypeParam::value, Padded<uint8_t>(shape, 0, 1), shape);
  ExpectReferenceLabels(TypeParam::value, Padded<uint8_t>(shape, 255, 1), shape);
}

TYPED_TEST(Basins, SpiralsMatchTheReference)
{
  ExpectReferenceLabels(TypeParam::value, SpiralPlateau<uint8_t>(61), { 61, 61 });
  ExpectReferenceLabels(TypeParam::value, SpiralValley(301), { 301, 301 });
}

TYPED_TEST(Basins, ThinPlateauOutlastsSeveralVisits)
{
  std::vector<uint8_t> relief(40001, 5);
  relief.front() = relief.back() = 0;
  Labels expected(relief.size(), 2);
  std::fill_n(expected.begin(), 20001, 1);
  EXPECT_TRUE(SameBytes(Segment(On(TypeParam::value), relief, { 40001 }), expected));
}

TYPED_TEST(Basins, LabelAndIndexWidthsChangeNothing)
{
  // uint16 has room for pointers in the first, just none in the second, and none in the third.
  for (const Shape & shape : { Shape{ 40, 30, 20 }, Shape{ 255, 256 }, Shape{ 50, 40, 35 } })
  {
    const std::vector<uint8_t> relief = Noise<uint8_t>(shape, 6, 5);
    const Labels               expected = Reference(relief, shape, false);
    EXPECT_TRUE(SameBytes(Segment<uint16_t>(On(TypeParam::value), relief, shape), expected));
    EXPECT_TRUE(SameBytes(
      Segment<uint64_t>(On(TypeParam::value), relief, shape, { false, Descent::PointerJumping, 0, true }), expected));
  }
}

TYPED_TEST(Basins, LabelTypeMustHoldTheCount)
{
  const auto comb = [](int64_t basins) {
    std::vector<uint8_t> relief(2 * basins);
    for (size_t i = 0; i < relief.size(); ++i)
    {
      relief[i] = i % 2;
    }
    return Segment<uint16_t>(On(TypeParam::value), relief, { 2 * basins });
  };
  EXPECT_EQ(comb(65535).back(), 65535U);
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "65536 basins", [&] { comb(65536); }));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "70000 basins", [&] { comb(70000); }));
}

TYPED_TEST(Basins, KernelsRunOnlyOnTheDevice)
{
  ResetCounters();
  Segment(On(TypeParam::value), std::vector<float>{ 1, 2, 1 }, { 3 });
  EXPECT_EQ(GetCounters().kernelLaunches > 0, TypeParam::value == Backend::Cuda);
}

TYPED_TEST(Basins, CancelAtAnyReportLeavesNoMemoryInUse)
{
  const Shape                shape{ 30, 20, 10 };
  const std::vector<uint8_t> relief = Terraces(shape, 1);
  for (int allowed = 0; allowed < 4; ++allowed)
  {
    std::vector<double> reports;
    ContextOptions      options = On(TypeParam::value);
    options.progress = [&](double fraction) {
      reports.push_back(fraction);
      return static_cast<int>(reports.size()) <= allowed;
    };
    EXPECT_THROW(Segment(options, relief, shape), Cancelled);
    EXPECT_TRUE(std::is_sorted(reports.begin(), reports.end()));
    EXPECT_EQ(GetHostPoolUsage().inUseBytes + GetDevicePoolUsage().inUseBytes, 0U);
  }
}

TEST(CpuBasins, ThreadsInstructionSetsAndSlabsChangeNothing)
{
  const Shape                shape{ 131, 50, 45 };
  const std::vector<uint8_t> terraces = Terraces(shape, 9);
  const std::vector<uint8_t> mask = Noise<uint8_t>(shape, 30, 4);
  for (const bool full : { false, true })
  {
    const Labels expected = Reference(terraces, shape, full, mask);
    ForEachCpuSetUp([&](const ContextOptions & where) {
      EXPECT_TRUE(SameBytes(Segment(where, terraces, shape, { full }, mask), expected));
    });
    for (const int64_t depth : { 1, 2, 7, 1000 })
    {
      EXPECT_TRUE(SameBytes(
        Segment(On(Backend::Cpu, 7), terraces, shape, { full, Descent::PointerJumping, depth }, mask), expected));
    }
  }
}

TEST(CpuBasins, EveryInstructionSetHandlesEveryPixelType)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    const Shape  shape{ 77, 5, 4 };
    const auto   relief = Noise<decltype(zero)>(shape, 5, 1, -2);
    const Labels expected = Reference(relief, shape, false);
    ForEachCpuSetUp(
      [&](const ContextOptions & where) { EXPECT_TRUE(SameBytes(Segment(where, relief, shape), expected)); });
  });
}

TEST(CpuBasins, WideSlicesAreCutIntoStrips)
{
  const Shape shape{ 300, 250, 3 };
  ExpectReferenceLabels(Backend::Cpu, Noise<float>(shape, 9, 1), shape);
}
} // namespace
} // namespace cudaseg::test
