// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/memory.h"
#include "growing.h"

namespace cudaseg::test
{
namespace
{
Labels
GrowRow(Backend backend, const Picture & picture, const GrowingOptions & options)
{
  return Grow(On(backend), picture, options).labels.back();
}

/** Every option and input, in all combinations over enough seeds. */
std::pair<Picture, GrowingOptions>
RandomCase(uint32_t seed, const Shape & shape)
{
  std::mt19937   random(seed);
  const auto     chance = [&](uint32_t oneIn) { return random() % oneIn == 0; };
  Picture        picture = Fields(shape, static_cast<int>(seed % 5 + 1), 3 + seed % 7, chance(4) ? 1 : 12, seed);
  GrowingOptions options{ { 6.3 + static_cast<double>(random() % 9) },
                          chance(4) ? 0 : 0.3,
                          static_cast<double>(random() % 4) / 3 };
  options.shapeFeatures = chance(3) ? ShapeFeatures::Moments : ShapeFeatures::Perimeter;
  options.rule = chance(3) ? MergeRule::BestFit : MergeRule::MutualBestFit;
  options.minimumSize = chance(3) ? 9 : 0;
  options.bandWeights = chance(2) ? Noise<double>({ picture.bands }, 3, seed) : std::vector<double>();
  if (chance(3))
  {
    options.scales.push_back(31.7);
  }
  if (chance(3))
  {
    picture.mask = Noise<uint8_t>(shape, 6, seed);
  }
  for (std::vector<uint32_t> * input : { &picture.segments, &picture.zones })
  {
    const std::vector<double> fields = Fields(shape, 1, input == &picture.zones ? 8 : 3, 1, seed + 5).values;
    if (chance(4))
    {
      std::transform(fields.begin(), fields.end(), std::back_inserter(*input), [](double tone) {
        return static_cast<uint32_t>(tone) % 9;
      });
    }
  }
  return { picture, options };
}

CUDASEG_BACKEND_SUITE(Growing);

TYPED_TEST(Growing, TwoPixelsMergeBelowTheSquareOfTheScale)
{
  // n * deviation rises by 16. n * l / sqrt(n) goes from 4 + 4 to 6 sqrt(2), and n * l / b from 1 + 1 to 2.
  const Picture picture{ { 10, 26 }, { 2 } };
  EXPECT_EQ(GrowRow(TypeParam::value, picture, { { 4 }, 0 }), (Labels{ 1, 2 }));
  EXPECT_EQ(GrowRow(TypeParam::value, picture, { { 4.001 }, 0 }), (Labels{ 1, 1 }));
  const double cost = 0.9 * 16 + 0.1 * 0.5 * (6 * std::sqrt(2.0) - 8);
  EXPECT_EQ(GrowRow(TypeParam::value, picture, { { std::sqrt(cost - 1e-9) } }), (Labels{ 1, 2 }));
  EXPECT_EQ(GrowRow(TypeParam::value, picture, { { std::sqrt(cost + 1e-9) } }), (Labels{ 1, 1 }));
  EXPECT_EQ(GrowRow(TypeParam::value, picture, { { 4.001 }, 0, 0.5, { 2 } }), (Labels{ 1, 2 }));
}

TYPED_TEST(Growing, LeftOutPixelsAreZeroAndPartTheirNeighbours)
{
  GrowingOptions options{ { 1000 } };
  options.noData = -9999.9;
  const Picture picture{
    { 1, 1, -9999.9, -9999.9, 1, -9999.9, 1, NAN, 1, 1, INFINITY, 1, 1, 1, 1, 1 }, { 8 }, 2, { 1, 1, 1, 1, 1, 1, 0, 1 }
  };
  EXPECT_EQ(GrowRow(TypeParam::value, picture, options), (Labels{ 1, 0, 2, 0, 3, 0, 0, 4 }));
  EXPECT_EQ(GrowRow(TypeParam::value, { std::vector<double>(12, -9999.9), { 4, 3 } }, options), Labels(12, 0));
  EXPECT_EQ(GrowRow(TypeParam::value, { { 7 }, {} }, options), Labels{ 1 });
}

TYPED_TEST(Growing, GivenSegmentsStartWholeAndZonesAreNotCrossed)
{
  Picture picture{ { 0, 90, 0, 50, 50, 50, 50 }, { 7 } };
  picture.segments = { 4, 4, 0, 0, 0, 4, 4 };
  picture.zones = { 0, 0, 0, 0, 0, 0, 1 };
  GrowingOptions options{ { 2 } };
  EXPECT_EQ(GrowRow(TypeParam::value, picture, options), (Labels{ 1, 1, 2, 3, 3, 3, 4 }));
  options.minimumSize = 2;
  EXPECT_EQ(GrowRow(TypeParam::value, picture, options), (Labels{ 1, 1, 1, 2, 2, 2, 3 }));
}

TYPED_TEST(Growing, RandomCasesAreAsTheSequentialReference)
{
  for (uint32_t seed = 0; seed < (TypeParam::value == Backend::Cpu ? 72 : 24); ++seed)
  {
    const Shape shapes[] = { { 17, 13 }, { 7, 6, 5 }, { 1, 11, 16 }, { 40 } };
    const auto [picture, options] = RandomCase(seed, shapes[seed % 4]);
    EXPECT_EQ(Grow(On(TypeParam::value), picture, options).labels, ReferenceGrower(picture, options).Run()) << seed;
  }
}

TYPED_TEST(Growing, LargeSegmentTakesItsSmallNeighboursAtOnce)
{
  // A flat ground with specks that only it will take: 81 neighbours, which is more than one thread merges in turn.
  Picture picture{ std::vector<double>(28 * 28), { 28, 28 } };
  for (int64_t k = 0; k < 81; ++k)
  {
    picture.values[(k / 9 * 3 + 1) * 28 + k % 9 * 3 + 1] = 30 + static_cast<double>(k);
  }
  for (const MergeRule rule : { MergeRule::MutualBestFit, MergeRule::BestFit })
  {
    GrowingOptions options{ { 1, 45 }, 0 };
    options.rule = rule;
    const Grown grown = Grow(On(TypeParam::value), picture, options);
    EXPECT_EQ(grown.labels, ReferenceGrower(picture, options).Run());
    EXPECT_EQ(grown.tables[0].Count(), 82U);
    EXPECT_EQ(grown.tables[1].Count(), 1U);
  }
}

TYPED_TEST(Growing, LargeGroupsMergeInStagesToTheRightSums)
{
  // Two grounds, each with hundreds of specks that it takes in one round.
  const Shape shape{ 90, 48 };
  Picture     picture{ std::vector<double>(shape.Count()), shape };
  double      sums[2] = {};
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(shape, i);
    picture.zones.push_back(at.x < 45 ? 0 : 1);
    picture.values[i] = at.x % 3 == 1 && at.y % 3 == 1 ? 30 + static_cast<double>(i % 17) : 0;
    sums[picture.zones.back()] += picture.values[i];
  }
  GrowingOptions options{ { 1, 200 }, 0 };
  options.measure = true;
  const Grown grown = Grow(On(TypeParam::value), picture, options);
  ASSERT_EQ(grown.tables[1].Count(), 2U);
  for (const uint64_t label : { 1, 2 })
  {
    EXPECT_EQ(grown.tables[1].Area(label), 45U * 48);
    EXPECT_EQ(grown.tables[1].Perimeter(label), 2U * (45 + 48));
    EXPECT_NEAR(grown.tables[1].Mean(label, 0), sums[label - 1] / (45 * 48), 1e-12);
    EXPECT_EQ(grown.tables[1].Deviation(label, 0),
              Grow(On(Backend::Cpu), picture, options).tables[1].Deviation(label, 0));
  }
}

TYPED_TEST(Growing, WaveOfMergesCrossesManyTilesInManyRounds)
{
  // The steps rise along the row, so each round merges only at the wave's front, and there are hundreds of rounds.
  for (const Shape & shape : { Shape{ 420 }, Shape{ 2, 330 } })
  {
    Picture picture{ {}, shape };
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      picture.values.push_back(static_cast<double>(i * i) / 64);
    }
    const GrowingOptions options{ { 12, 15 }, 0 };
    EXPECT_EQ(Grow(On(TypeParam::value), picture, options).labels, ReferenceGrower(picture, options).Run());
  }
}

TEST(CpuGrowing, WaveCrossesAJoinedGraphAsInMemory)
{
  // Blocks of 4 by 3 merge at the first scale, in strips. At the second, a wave runs down them in the joined graph.
  const Shape shape{ 40, 1500 };
  Picture     picture{ {}, shape };
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const int64_t row = i / shape.nx / 3;
    const int64_t column = i % shape.nx / 4;
    picture.values.push_back(static_cast<double>(row + column * 1000) + static_cast<double>(row * row) / 4096);
  }
  const GrowingOptions options{ { 0.1, 4.2 }, 0 };
  const Grown          streamed = Grow(On(Backend::Cpu), picture, options, 3 << 20);
  EXPECT_GT(streamed.stripRounds, 0);
  EXPECT_LT(streamed.tables[1].Count(), streamed.tables[0].Count() * 2 / 3);
  EXPECT_EQ(streamed.labels, Grow(On(Backend::Cpu), picture, options).labels);
}

TEST(CpuGrowing, RandomCasesOfManyTilesAreAsTheSequentialReference)
{
  for (uint32_t seed = 100; seed < 112; ++seed)
  {
    const auto [picture, options] = RandomCase(seed, seed % 3 == 0 ? Shape{ 35, 9, 6 } : Shape{ 70, 27 });
    EXPECT_EQ(Grow(On(Backend::Cpu), picture, options).labels, ReferenceGrower(picture, options).Run()) << seed;
  }
}

TYPED_TEST(Growing, AtTheEndSegmentsAreConnectedMeasuredAndNoPairIsOpen)
{
  for (const Shape & shape : { Shape{ 70, 50 }, Shape{ 14, 15, 16 } })
  {
    const Picture  picture = Fields(shape, 3, 9, 40, 1);
    GrowingOptions options{ { 12 } };
    options.measure = true;
    options.minimumSize = 4;
    const Grown           grown = Grow(On(TypeParam::value), picture, options);
    const Labels &        labels = grown.labels[0];
    const SegmentTable &  table = grown.tables[0];
    const ReferenceGrower reference(picture, options);

    std::map<uint64_t, ReferenceGrower::Members> segments;
    std::set<std::pair<uint64_t, uint64_t>>      pairs;
    for (int64_t first = 0; first < shape.Count(); ++first)
    {
      if (segments.count(labels[first]) != 0)
      {
        continue;
      }
      std::set<int64_t> reached{ first };
      for (std::vector<int64_t> stack{ first }; !stack.empty();)
      {
        const int64_t i = stack.back();
        stack.pop_back();
        for (const int64_t j : reference.Around(i))
        {
          pairs.emplace(labels[i], labels[j < 0 ? i : j]);
          if (j >= 0 && labels[j] == labels[i] && reached.insert(j).second)
          {
            stack.push_back(j);
          }
        }
      }
      const ReferenceGrower::Members & members = segments[labels[first]] = { reached.begin(), reached.end() };
      const uint64_t                   label = segments.size();
      const auto                       value = [&](int64_t i) { return picture.values[3 * i + 2]; };
      const auto                       sum = [&](double total, int64_t i) { return total + value(i); };
      ASSERT_EQ(labels[first], label);
      EXPECT_EQ(std::count(labels.begin(), labels.end(), label), members.size());
      EXPECT_GE(members.size(), 4U);
      EXPECT_EQ(table.Area(label), members.size());
      EXPECT_EQ(table.Perimeter(label), reference.Perimeter(members));
      EXPECT_NEAR(
        table.Mean(label, 2), std::accumulate(members.begin(), members.end(), 0.0, sum) / members.size(), 1e-9);
      EXPECT_NEAR(table.Deviation(label, 2), std::sqrt(reference.Covariance(members, value, value)), 1e-9);
      const auto [low, high] = std::minmax_element(members.begin(), members.end(), [&](int64_t a, int64_t b) {
        return VoxelAt(shape, a).y < VoxelAt(shape, b).y;
      });
      EXPECT_EQ(table.Box(label)[0].y, VoxelAt(shape, *low).y);
      EXPECT_EQ(table.Box(label)[1].y, VoxelAt(shape, *high).y);
    }
    EXPECT_GT(segments.size(), 20U);
    for (const auto & [a, b] : pairs)
    {
      EXPECT_TRUE(a >= b || reference.Cost(segments[a], segments[b]) >= 144) << a << " " << b;
    }
  }
}

TYPED_TEST(Growing, PixelTypeAndOffsetChangeNothing)
{
  Picture              picture = Fields({ 30, 20 }, 4, 6, 30, 2);
  const GrowingOptions options{ { 14 } };
  const Labels         expected = Grow(On(Backend::Cpu), picture, options).labels[0];
  ForEachType(PixelTypes{}, [&](auto pixel) {
    EXPECT_TRUE(SameBytes(Grow<decltype(pixel), uint16_t>(On(TypeParam::value), picture, options).labels[0], expected));
  });
  // Sums of squares would have lost every digit of the variance here.
  std::for_each(picture.values.begin(), picture.values.end(), [](double & value) { value += 1e9; });
  EXPECT_TRUE(SameBytes(Grow<double, uint64_t>(On(TypeParam::value), picture, options).labels[0], expected));
}

TYPED_TEST(Growing, StripsGiveTheSameLabelsAndTables)
{
  int streamed = 0;
  for (uint32_t seed = 0; seed < (TypeParam::value == Backend::Cpu ? 40 : 6); ++seed)
  {
    auto [picture, options] = RandomCase(seed, seed % 5 == 4 ? Shape{ 4, 3, 900 } : Shape{ 12, 900 });
    options.measure = seed % 2 == 0;
    const Grown      expected = Grow(On(Backend::Cpu), picture, options);
    const GrowingJob job{ picture.shape, ElementType::Of<float>(), picture.bands };
    Grown            grown;
    // A refusal names a budget, which must soon be enough.
    uint64_t budget = InMemoryBytes(job, options) / 3;
    for (int attempt = 0; grown.labels.empty(); ++attempt)
    {
      ASSERT_LT(attempt, 4) << seed;
      try
      {
        grown = Grow(On(TypeParam::value), picture, options, budget);
        streamed += attempt == 0 && grown.stripRounds > 0 ? 1 : 0;
      }
      catch (const BudgetError & error)
      {
        EXPECT_GT(error.NeededBytes(), std::exchange(budget, error.NeededBytes())) << seed;
      }
    }
    ASSERT_EQ(grown.labels, expected.labels) << seed;
    for (uint64_t label = 1; options.measure && label <= grown.tables[0].Count(); ++label)
    {
      ASSERT_EQ(grown.tables[0].Deviation(label, 0), expected.tables[0].Deviation(label, 0));
      ASSERT_EQ(grown.tables[0].Box(label)[1].y, expected.tables[0].Box(label)[1].y);
    }
  }
  EXPECT_GE(streamed, TypeParam::value == Backend::Cpu ? 20 : 3);
}

TYPED_TEST(Growing, StripsGoOnPastGivenSegmentsThatLeaveTooMany)
{
  for (uint32_t seed = 0; seed < (TypeParam::value == Backend::Cpu ? 8 : 1); ++seed)
  {
    // One square in five is given, so most pixels start alone.
    const Shape shape{ 10, 1500 };
    Picture     picture = Fields(shape, 2, 5, 12, seed);
    for (const double tone : Fields(shape, 1, 3 + seed, 1, seed + 9).values)
    {
      picture.segments.push_back(static_cast<int>(tone) % 5 == 0 ? static_cast<uint32_t>(tone) : 0);
    }
    GrowingOptions options{ { 25 } };
    options.rule = seed % 2 == 0 ? MergeRule::MutualBestFit : MergeRule::BestFit;
    const uint64_t budget = InMemoryBytes({ shape, ElementType::Of<float>(), 2 }, options) / 2;
    EXPECT_EQ(Grow(On(TypeParam::value), picture, options, budget).labels,
              Grow(On(Backend::Cpu), picture, options).labels)
      << seed;
  }
}

TYPED_TEST(Growing, CancellingLeavesNothing)
{
  const Picture picture = Fields({ 12, 500 }, 1, 5, 9, 1);
  const size_t  bytes = GetHostPoolUsage().inUseBytes + GetDevicePoolUsage().inUseBytes;
  for (const uint64_t budget : { 0, 400'000 })
  {
    ContextOptions where = On(TypeParam::value);
    where.progress = [](double fraction) { return fraction < 0.3; };
    EXPECT_THROW(Grow(where, picture, { { 20 } }, budget), Cancelled);
  }
  EXPECT_EQ(GetHostPoolUsage().inUseBytes + GetDevicePoolUsage().inUseBytes, bytes);
}

TEST(CpuGrowing, ThreadsInstructionSetsAndBudgetsChangeNothing)
{
  // The upper part is flat, where segments soon grow large and ties decide.
  Picture picture = Fields({ 90, 1500 }, 4, 14, 25, 3);
  std::fill_n(picture.values.begin(), 4 * 90 * 500, 7);
  for (const auto & [shape, rule] :
       { std::pair{ 0.1, MergeRule::MutualBestFit }, { 0.0, MergeRule::MutualBestFit }, { 0.1, MergeRule::BestFit } })
  {
    GrowingOptions options{ { 20 }, shape };
    options.rule = rule;
    const Labels expected = Grow(On(Backend::Cpu, 1), picture, options).labels[0];
    ForEachCpuSetUp(
      [&](const ContextOptions & where) { EXPECT_TRUE(SameBytes(Grow(where, picture, options).labels[0], expected)); });
    for (const uint64_t budget : { 7'000'000, 12'000'000 })
    {
      const Grown grown = Grow(On(Backend::Cpu), picture, options, budget);
      EXPECT_TRUE(SameBytes(grown.labels[0], expected));
      EXPECT_GT(grown.stripRounds, 0);
      EXPECT_LE(GetHostPoolUsage().peakBytes - picture.values.size() * sizeof(float), budget);
    }
  }
}

TEST(CpuGrowing, WrongParametersAreRefusedByName)
{
  const Picture picture{ { 1, 2, 3, 4 }, { 2 }, 2 };
  const auto    refused = [&](const GrowingOptions & options, const char * text, uint64_t budget = 0) {
    return Fails(ErrorKind::InvalidInput, text, [&] { Grow(On(Backend::Cpu), picture, options, budget); });
  };
  EXPECT_TRUE(refused({}, "no scale"));
  EXPECT_TRUE(refused({ { -3 } }, "scale must be a finite number of 0 or more, not -3"));
  EXPECT_TRUE(refused({ { NAN } }, "scale"));
  EXPECT_TRUE(refused({ { 5, 4 } }, "larger than the one before"));
  EXPECT_TRUE(refused({ { 5 }, 1.5 }, "shape"));
  EXPECT_TRUE(refused({ { 5 }, 0.1, -1 }, "compactness"));
  EXPECT_TRUE(refused({ { 5 }, 0.1, 0.5, { 1, 1, 1 } }, "3 band weights for 2 bands"));
  EXPECT_TRUE(refused({ { 5 }, 0.1, 0.5, { 1, -1 } }, "band weight"));
  EXPECT_TRUE(refused({ { 5 } }, "memory budget", 10));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "70000 segments", [] {
    Grow<float, uint16_t>(On(Backend::Cpu), Fields({ 700, 100 }, 1, 5, 9, 1), { { 0 } });
  }));
}
} // namespace
} // namespace cudaseg::test
