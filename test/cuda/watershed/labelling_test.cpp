// SPDX-License-Identifier: Apache-2.0
// Merging, markers, lines and slopes, each in memory and in slabs.
#include "labelling_reference.h"
#include "segmenting.h"

namespace cudaseg::test
{
namespace
{
/** The labels, which must be the same in memory and in slabs of one and of three slices. */
template <typename T = float, typename TLabel = uint32_t>
Labels
SegmentEveryWay(Backend backend, const Landscape & land, const Labelling & labelling = {})
{
  Scene<T, TLabel> scene(On(backend), land);
  Labels           labels = scene.Segment(0, labelling);
  std::set         distinct(labels.begin(), labels.end());
  distinct.insert(0);
  for (const int64_t depth : { 0, 1, 3 })
  {
    EXPECT_TRUE(depth == 0 || SameBytes(scene.Segment(depth, labelling), labels)) << "depth " << depth;
    EXPECT_EQ(scene.count.count, distinct.size() - 1);
    EXPECT_EQ(scene.count.largest, *distinct.rbegin());
  }
  return labels;
}

Landscape
Row(const std::vector<double> & relief, const std::vector<uint64_t> & markers = {})
{
  return { relief, { static_cast<int64_t>(relief.size()) }, false, {}, markers };
}

Landscape
RandomLandscape(uint32_t seed)
{
  std::mt19937 random(seed);
  const auto   side = [&](uint32_t most) { return static_cast<int64_t>(random() % most + 1); };
  const Shape  shape{ side(seed % 4 == 0 ? 40 : 9), side(seed % 4 == 0 ? 2 : 8), side(9) };
  Landscape    land{ Noise<double>(shape, seed % 3 == 0 ? 3 : 40, seed), shape, seed % 2 != 0 };
  if (seed % 5 < 2)
  {
    land.mask = Noise<uint8_t>(shape, 3, seed + 1);
  }
  return land;
}

CUDASEG_BACKEND_SUITE(Regions);

TYPED_TEST(Regions, LevelMergesBasinsOfThatDepthOrLess)
{
  // The basins are 6, 2 and 3 below their passes to deeper ones.
  const Landscape land = Row({ 0, 7, 1, 5, 3, 9, 6 });
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 1.9 }), (Labels{ 1, 1, 2, 2, 3, 3, 4 }));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 2 }), (Labels{ 1, 1, 2, 2, 2, 2, 3 }));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 3 }), (Labels{ 1, 1, 2, 2, 2, 2, 2 }));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 6 }), Labels(7, 1));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { INFINITY }), Labels(7, 1));
}

TYPED_TEST(Regions, SmallAndSurplusRegionsJoinOverTheirLowestPass)
{
  const Landscape land = Row({ 0, 1, 2, 8, 3, 6, 2, 1, 2 });
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 0, 2 }), (Labels{ 1, 1, 1, 1, 2, 2, 2, 2, 2 }));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 0, 0, 2 }), (Labels{ 1, 1, 1, 1, 2, 2, 2, 2, 2 }));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 0, 5 }), Labels(9, 1));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, Row({ 0, NAN, 0, 1, 0 }), { 0, 9, 1 }), (Labels{ 1, 0, 2, 2, 2 }));
}

TYPED_TEST(Regions, VolumeKeepsAWideBasinWhereDepthKeepsASpeck)
{
  const Landscape land = Row({ 0, 0, 0, 0, 5, 3, 3, 3, 3, 3, 7, 4 });
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 0, 0, 2 }), (Labels{ 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2 }));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land, { 0, 0, 2, false, Rank::Depth }),
            (Labels{ 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2 }));
}

TYPED_TEST(Regions, MarkersShareANoisyFlat)
{
  const Landscape land = Row({ 0, 5, 4, 5, 4, 5, 4, 5, 4, 5, 5, 0 }, { 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2 });
  EXPECT_EQ(SegmentEveryWay<uint8_t>(TypeParam::value, land), (Labels{ 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2 }));
}

TYPED_TEST(Regions, OtherMarkersReuseTheBasins)
{
  Landscape land = RandomLandscape(12);
  land.markers.resize(land.relief.size());
  Scene<> scene(On(TypeParam::value), land);
  scene.Segment(0);
  std::mt19937 random(1);
  for (uint64_t value = 1; value < 6; ++value)
  {
    land.markers[random() % land.markers.size()] = value;
    scene.SetMarkers(land.markers);
    EXPECT_TRUE(SameBytes(scene.Relabel({}), ReferenceRegions(land).Label({})));
    EXPECT_TRUE(scene.run.HoldsBasins());
  }
}

TYPED_TEST(Regions, MarkersKeepTheirValues)
{
  const Backend backend = TypeParam::value;
  // On a slope; two in one flat minimum; and an island that has none.
  EXPECT_EQ(SegmentEveryWay(backend, Row({ 0, 1, 2, 3, 4 }, { 7, 0, 0, 4, 0 })), (Labels{ 7, 7, 7, 4, 4 }));
  EXPECT_EQ(SegmentEveryWay(backend, Row({ 0, 0, 0, 0, 0, 0 }, { 9, 0, 0, 0, 0, 2 })), (Labels{ 9, 9, 9, 2, 2, 2 }));
  EXPECT_EQ(SegmentEveryWay(backend, Row({ 0, 9, 1, 5, 2, NAN, 0 }, { 3, 0, 0, 0, 8, 6, 0 })),
            (Labels{ 3, 3, 8, 8, 8, 0, 0 }));
  EXPECT_EQ(SegmentEveryWay(backend, Row({ 0, 1, 0 }, { 0, 0, 0 })), Labels(3, 0));
  const uint64_t most = ~uint64_t{};
  EXPECT_EQ((SegmentEveryWay<float, uint64_t>(backend, Row({ 0, 1, 0 }, { most, 0, 5 }))), (Labels{ most, most, 5 }));
}

TYPED_TEST(Regions, LinesTakeTheHigherSideAndSpareMarkers)
{
  const Labelling lines{ 0, 0, 0, true };
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, Row({ 0, 1, 5, 2, 0 }), lines), (Labels{ 1, 1, 0, 2, 2 }));
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, Row({ 0, 1, 5, 2, 0 }, { 1, 0, 2, 0, 0 }), lines),
            (Labels{ 1, 0, 2, 2, 2 }));
}

TYPED_TEST(Regions, SlopeWeighsTheSpacing)
{
  // From the 9, the 3 is lower but four times as far as the 5.
  Landscape land{ { 9, 5, 3, 20 }, { 2, 2 } };
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land), (Labels{ 2, 1, 2, 2 }));
  land.spacing = { 1, 4, 1 };
  EXPECT_EQ(SegmentEveryWay(TypeParam::value, land), (Labels{ 1, 1, 2, 2 }));
  land.spacing = { 1, 0, 1 };
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "spacing", [&] { SegmentEveryWay(TypeParam::value, land); }));
}

TYPED_TEST(Regions, RandomMergingIsAsTheReference)
{
  for (uint32_t seed = 0; seed < 48; ++seed)
  {
    const Landscape land = RandomLandscape(seed);
    const Labelling labelling{
      seed / 2 % 4 * 2.5, seed / 8 % 2 * 12, seed / 16 * 3, seed % 7 < 2, seed % 3 == 1 ? Rank::Depth : Rank::Volume,
      seed % 5 == 0
    };
    EXPECT_TRUE(SameBytes(SegmentEveryWay(TypeParam::value, land, labelling), ReferenceRegions(land).Label(labelling)))
      << seed;
  }
}

TYPED_TEST(Regions, RandomMarkersAreAsTheReference)
{
  for (uint32_t seed = 0; seed < 36; ++seed)
  {
    Landscape      land = RandomLandscape(seed);
    const uint32_t range = seed % 9 == 0 ? 300 : 6000; // Some are dense enough to overflow the list of values.
    land.markers = Noise<uint64_t>(land.shape, range, seed + 2);
    std::for_each(land.markers.begin(), land.markers.end(), [&](uint64_t & value) {
      value = value > 200 ? 0 : value % (seed * 6 + 3);
    });
    const Labelling labelling{ 0, 0, 0, seed % 7 < 3 };
    const auto      segment = seed % 3 == 1 ? SegmentEveryWay<float, uint16_t> : SegmentEveryWay<float, uint32_t>;
    EXPECT_TRUE(SameBytes(segment(TypeParam::value, land, labelling), ReferenceRegions(land).Label(labelling))) << seed;
  }
}

TYPED_TEST(Regions, LongRowsAreAsTheReference)
{
  // The CPU takes such rows in vectors, and their wide plateaus as bits. With few ties, only some are searched twice.
  for (uint32_t seed = 0; seed < (TypeParam::value == Backend::Cpu ? 24 : 6); ++seed)
  {
    const Shape shape = seed % 2 == 0 ? Shape{ 45 + seed, 7, 9 } : Shape{ 61 + seed, 40, 1 };
    Landscape   land{ seed % 3 == 0 ? Heights(Terraces(shape, seed))
                                    : Noise<double>(shape, seed % 3 == 1 ? 12 : 900, seed),
                      shape,
                      seed % 8 == 5 };
    land.mask = seed % 5 == 2 ? Noise<uint8_t>(shape, 8, seed + 1) : std::vector<uint8_t>();
    const Labelling labelling{ 1 + static_cast<double>(seed % 4), seed % 2 * 9 };
    EXPECT_TRUE(SameBytes(SegmentEveryWay(TypeParam::value, land, labelling), ReferenceRegions(land).Label(labelling)))
      << seed;
    land.markers = Noise<uint64_t>(shape, 3000, seed + 2);
    std::replace_if(land.markers.begin(), land.markers.end(), [](uint64_t value) { return value > 90; }, 0);
    EXPECT_TRUE(SameBytes(SegmentEveryWay<int16_t>(TypeParam::value, land), ReferenceRegions(land).Label({}))) << seed;
  }
}

TYPED_TEST(Regions, FewMarkersOnFewTiesAreAsTheReference)
{
  // In memory, most of these take the shortcut for plateaus that need no splitting, and some find that they cannot.
  for (uint32_t seed = 0; seed < 24; ++seed)
  {
    const Shape shape = seed % 2 == 0 ? Shape{ 9, 8, 7 } : Shape{ 30, 20, 1 };
    Landscape   land{ Noise<double>(shape, seed % 3 == 0 ? 100 : 100000, seed), shape, seed % 4 == 1 };
    land.markers = Noise<uint64_t>(shape, 600, seed + 50);
    std::replace_if(land.markers.begin(), land.markers.end(), [](uint64_t value) { return value > 4; }, 0);
    EXPECT_TRUE(SameBytes(SegmentEveryWay(TypeParam::value, land), ReferenceRegions(land).Label({}))) << seed;
  }
}

TYPED_TEST(Regions, EveryPixelTypeMergesAndDescendsBySlope)
{
  uint32_t seed = 0;
  ForEachType(PixelTypes{}, [&](auto pixel) {
    using T = decltype(pixel);
    const Shape shape = ++seed % 3 == 0 ? Shape{ 70, 9, 1 } : Shape{ 23, 6, 5 };
    Landscape   land{ Noise<double>(shape, 60, seed, std::is_signed_v<T> ? -30 : 190), shape, seed % 2 != 0 };
    land.mask = seed % 4 < 2 ? Noise<uint8_t>(shape, 9, seed + 9) : std::vector<uint8_t>();
    land.spacing = { 0.5, 1.25, 3 };
    const Labelling labelling{ 4, 0, 0, true };
    const Labels    expected = ReferenceRegions(land).Label(labelling);
    EXPECT_TRUE(SameBytes(SegmentEveryWay<T>(TypeParam::value, land, labelling), expected));
    if (TypeParam::value == Backend::Cpu)
    {
      ForEachCpuSetUp([&](const ContextOptions & where) {
        EXPECT_TRUE(SameBytes(Scene<T>(where, land).Segment(0, labelling), expected));
      });
    }
  });
}

TYPED_TEST(Regions, AnotherLabellingReadsNoInput)
{
  const Shape     shape{ 12, 9, 8 };
  const Landscape land{ Noise<double>(shape, 50, 3), shape };
  for (const int64_t depth : { 0, 3 })
  {
    Scene<> scene(On(TypeParam::value), land);
    scene.Segment(depth, { 1 });
    for (const Labelling & labelling : { Labelling{ 9 }, Labelling{}, Labelling{ 2, 10, 7, true }, Labelling{ 4 } })
    {
      EXPECT_TRUE(SameBytes(scene.Relabel(labelling), ReferenceRegions(land).Label(labelling)));
    }
    EXPECT_EQ(scene.slabsRead, depth);
  }
}

TYPED_TEST(Regions, MergedLabelsMayBeNarrowerThanBasins)
{
  const Shape shape{ 400, 360 };
  Landscape   land{ std::vector<double>(shape.Count()), shape };
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    land.relief[i] = static_cast<double>((i % shape.nx + i / shape.nx) % 2);
  }
  Scene<uint8_t, uint16_t> scene(On(TypeParam::value), land);
  for (const int64_t depth : { 0, 100 })
  {
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "72000 basins", [&] { scene.Segment(depth); }));
    EXPECT_EQ(scene.Segment(depth, { 1 }), Labels(shape.Count(), 1));
  }
}

TEST(CpuRegions, ThreadsAndTheLengthOfTheListChangeNothing)
{
  const Shape     shape{ 300, 60, 40 };
  const Landscape land{ Noise<double>(shape, 1000, 1), shape, true };
  const Labelling labelling{ 20, 50, 0, true };
  const Labels    expected = Scene<>(On(Backend::Cpu, 1), land).Segment(0, labelling);
  Scene<>         scene(On(Backend::Cpu, 7), land);
  EXPECT_TRUE(SameBytes(scene.Segment(0, labelling), expected));
  scene.request.memoryBudget = 2 << 20; // Room for little more than two passes a basin.
  EXPECT_TRUE(SameBytes(scene.Segment(16, labelling), expected));
}

TEST(CpuRegions, LongVolumesMergeInSlabsAsInMemory)
{
  std::mt19937 random(5);
  for (uint32_t seed = 0; seed < 60; ++seed)
  {
    const Shape shape = seed % 2 == 0 ? Shape{ 14, 11, 50 } : Shape{ 60, 120, 1 };
    Landscape   land{ seed % 3 == 0 ? Heights(Terraces(shape, seed)) : Noise<double>(shape, 50, seed),
                      shape,
                      seed % 4 == 1 };
    land.mask = seed % 5 < 2 ? Noise<uint8_t>(shape, 2 + seed % 2, seed + 1) : std::vector<uint8_t>();
    const Labelling labelling{ static_cast<double>(random() % 3 * (random() % 15)), random() % 2 * (random() % 400),
                               random() % 3 == 0 ? 1 + random() % 20 : 0,           false,
                               random() % 2 == 0 ? Rank::Depth : Rank::Volume,      random() % 2 == 0 };
    SCOPED_TRACE(seed);
    SegmentEveryWay(Backend::Cpu, land, labelling);
  }
}

TEST(CpuRegions, WrongLabellingsAreRefused)
{
  const auto refused = [](const Landscape & land, const Labelling & labelling, const char * text) {
    return Fails(ErrorKind::InvalidInput, text, [&] { Scene<>(On(Backend::Cpu), land).Segment(0, labelling); });
  };
  EXPECT_TRUE(refused(Row({ 0, 1 }), { -1 }, "level"));
  EXPECT_TRUE(refused(Row({ 0, 1 }), { NAN }, "level"));
  EXPECT_TRUE(refused(Row({ 0, 1 }, { 1, 0 }), { 1 }, "markers"));
}
} // namespace
} // namespace cudaseg::test
