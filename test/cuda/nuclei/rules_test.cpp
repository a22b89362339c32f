// SPDX-License-Identifier: Apache-2.0

#include "nuclei/process/phases.h"
#include "nuclei/process/process.h"
#include "finding.h"

#include <set>

namespace cudaseg::test
{
namespace
{
using namespace nuclei;

TEST(CpuNucleusRules, PhiloxGivesThePublishedAnswers)
{
  const auto words = [](RandomWords r) { return std::vector{ r.a, r.b, r.c, r.d }; };
  EXPECT_EQ(words(Philox(0, {})), (std::vector{ 0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U }));
  EXPECT_EQ(words(Philox(0x299f31d0a4093822, { 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344 })),
            (std::vector{ 0xd16cfe09U, 0x94fdccebU, 0x5001e420U, 0x24126ea1U }));
  EXPECT_GT(UnitOf(0), 0);
  EXPECT_LT(UnitOf(~0U), 1);
}

TEST(CpuNucleusRules, PortableFunctionsAgreeWithTheLibrary)
{
  for (int step = -8000; step <= 8000; ++step)
  {
    const float x = static_cast<float>(step) / 100;
    const float power = std::exp(x);
    ASSERT_NEAR(portable::Exp(x) / power, 1, 1e-5) << x;
    ASSERT_NEAR(portable::Log(power), std::log(double{ power }), 2e-7 * (1 + std::abs(x))) << x;
  }
}

TEST(CpuNucleusRules, TheBorderTermIsSignedScaleFreeAndDefinedWithoutVariance)
{
  EXPECT_NEAR(Bhattacharyya(5, 0.995F, 1, 0.995F), 16.0 / 8, 1e-5);
  EXPECT_NEAR(Bhattacharyya(2, 3.995F, 1, 0.995F), 1.0 / 20 - std::log(4.0 / 5) / 2, 1e-5);
  EXPECT_NEAR(Bhattacharyya(200, 40000, 100, 10000), Bhattacharyya(2000, 4e6, 1000, 1e6), 1e-5);
  EXPECT_EQ(Bhattacharyya(1, 4, 5, 1), 0);
  EXPECT_EQ(Bhattacharyya(1, 0, 1, 0), 0);
  EXPECT_NEAR(Bhattacharyya(1, 0, 0, 0), 25, 1e-4);

  EXPECT_EQ(Quality(0, 2), 1);
  EXPECT_EQ(Quality(1, 2), 0.5);
  EXPECT_EQ(Quality(2, 2), 0);
  EXPECT_NEAR(Quality(8, 2), std::exp(-1) - 1, 1e-5);
  EXPECT_EQ(Quality(1e9, 2), -1);
}

TEST(CpuNucleusRules, DeathFollowsItsProbability)
{
  Round round{};
  round.beta = 3;
  round.logDelta = std::log(0.5F);
  round.overlapWeight = 2;
  for (const auto & [energy, covered] : { std::pair(-0.5F, 0), { 0.0F, 0 }, { 0.6F, 0 }, { -0.5F, 40 } })
  {
    double deaths = 0;
    for (uint32_t id = 0; id < 20000; ++id)
    {
      deaths += round.Dies({ {}, energy, id, 1 }, covered, 100) ? 1 : 0;
    }
    const double odds = 0.5 * std::exp(3 * (energy + 2 * covered / 100.0));
    EXPECT_NEAR(deaths / 20000, odds / (1 + odds), 0.012);
  }
}

Ellipse
AnyEllipse(std::mt19937 & random, int side)
{
  const auto    below = [&](int32_t end) { return static_cast<int32_t>(random() % end); };
  const int32_t mean = 3 * Steps + below(10 * Steps);
  return { MapMargin * Steps + below((side - 1) * Steps),
           MapMargin * Steps + below((side - 1) * Steps),
           mean,
           below(mean / 2) - mean / 4,
           below(mean / 2) - mean / 4 };
}

/** 1 on the border. */
double
RemotenessOf(const Ellipse & e, int x, int y)
{
  const double excess = std::hypot(e.stretch, e.shear);
  return Blob{ 1.0 * e.x, 1.0 * e.y, e.mean + excess, e.mean - excess, std::atan2(e.shear, e.stretch) / 2 }.Remoteness(
    x * Steps, y * Steps);
}

std::multiset<std::pair<int, int>>
PixelsOf(const Ellipse & e, int lanes)
{
  std::multiset<std::pair<int, int>> pixels;
  for (int thread = 0; thread < 2 * lanes; ++thread)
  {
    ScanHalf(e, thread < lanes ? -1 : 1, thread % lanes, lanes, [&](int x, int y) { pixels.emplace(x, y); });
  }
  return pixels;
}

TEST(CpuNucleusRules, TheAreaScanVisitsEachPixelOnce)
{
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial)
  {
    const Ellipse e = AnyEllipse(random, 4);
    const auto    pixels = PixelsOf(e, 1);
    ASSERT_EQ(PixelsOf(e, 8), pixels);
    for (int at = 0; at < 64 * 64; ++at)
    {
      if (const double remoteness = RemotenessOf(e, at % 64, at / 64); std::abs(remoteness - 1) > 0.01)
      {
        ASSERT_EQ(pixels.count({ at % 64, at / 64 }), remoteness < 1 ? 1 : 0);
      }
    }
  }
}

TEST(CpuNucleusRules, ClimbingLowersTheEnergyThatTheRuleGives)
{
  const Tissue  tissue = Crowd(60, 60, 1);
  Search        search(On(Backend::Cpu), tissue);
  const Cpu     cpu{ search.context };
  const Setting setting{
    Stain::HE, { Axis::For(60, 1), Axis::For(60, 1) }, 255, ModelFor({ Stain::HE, NucleusEnergy::Border }), 1
  };
  std::vector<Planes> tiles;
  tiles.emplace_back(search.context, search.source, Stain::HE, setting.grid, setting.grid.Whole());
  const Fields fields(cpu, tiles, setting);
  const Round  round = Process(cpu, fields, setting).Candidates().front().round;
  const auto energyOf = [&](const Ellipse & e) { return BorderEnergy(SumRays(round.map, e), round.energy.threshold); };

  std::mt19937           random(2);
  std::vector<Candidate> start(37);
  std::generate(start.begin(), start.end(), [&] {
    return Candidate{ AnyEllipse(random, 60), 0, static_cast<uint32_t>(random()), 1 };
  });
  ForEachCpuSetUp([&](const ContextOptions & options) {
    Context                context(options);
    std::vector<Candidate> climbed = start;
    SearchLocally(Cpu{ context }, round, climbed.data(), 37, 20, true);
    for (size_t i = 0; i < start.size(); ++i)
    {
      EXPECT_EQ(climbed[i].energy, energyOf(climbed[i].ellipse));
      EXPECT_LE(climbed[i].energy, energyOf(start[i].ellipse));
      EXPECT_TRUE(round.Allows(climbed[i].ellipse));
    }
  });
}

TEST(CpuNucleusRules, TheAllowedEllipseNearestToAnyVoteIsAllowed)
{
  std::mt19937                          random(4);
  std::uniform_real_distribution<float> any(-30 * Steps, 30 * Steps);
  Round                                 round{};
  round.map = { nullptr, 0, MapCorner, MapCorner + 9 * Steps, MapCorner + 9 * Steps };
  round.leastRadius = 1.6F * Steps;
  round.greatestRadius = 20 * Steps;
  const Ellipse from{ MapCorner + Steps, MapCorner + Steps, 0, 0, 0 };
  for (int trial = 0; trial < 5000; ++trial)
  {
    const Vote vote{ 1, any(random), any(random), std::abs(any(random)), any(random) / 3, any(random) / 3 };
    ASSERT_TRUE(round.Allows(round.Confined(from, vote))) << trial;
  }
  const Ellipse e = round.Confined(from, { 1, 10, 20, 400, -30, 40 });
  EXPECT_EQ((std::vector{ e.x - from.x, e.y - from.y, e.mean, e.stretch, e.shear }),
            (std::vector{ 10, 20, 400, -30, 40 }));
}

Record
Disc(double x, double y, double radius, float score)
{
  Record record{};
  record.x = static_cast<int32_t>(x * Steps);
  record.y = static_cast<int32_t>(y * Steps);
  record.mean = static_cast<int16_t>(radius * Steps);
  record.score = score;
  std::fill_n(record.outline, Directions, Record::OnEllipse);
  return record;
}

std::vector<float>
ScoresOf(const std::vector<Record> & records)
{
  std::vector<float> scores;
  std::transform(records.begin(), records.end(), std::back_inserter(scores), std::mem_fn(&Record::score));
  return scores;
}

TEST(CpuNucleusRules, TheWorseOfTwoOutlinesThatOverlapByHalfIsDropped)
{
  for (int apart = 0; apart <= 20; ++apart)
  {
    const double half = apart / 20.0;
    const double lens = 2 * (std::acos(half) - half * std::sqrt(1 - half * half)) / 3.14159;
    EXPECT_NEAR(CoveredShare(Disc(50, 50, 10, 1), Disc(50 + 0.6 * apart, 50 + 0.8 * apart, 10, 1)), lens, 0.03);
  }
  // A small one inside a worse large one, a pair that shares 0.62, and a pair that shares 0.39.
  std::vector records{ Disc(20, 20, 15, 0.1F), Disc(25, 20, 3, 0.2F),  Disc(20, 60, 10, 0.4F),
                       Disc(26, 60, 10, 0.3F), Disc(20, 90, 10, 0.5F), Disc(30, 90, 10, 0.6F) };
  DropOverlapping(records);
  EXPECT_EQ(ScoresOf(records), (std::vector{ 0.2F, 0.4F, 0.5F, 0.6F }));
}

TEST(CpuNucleusRules, ACoarserScaleReplacesPiecesButNotTwinsOrColonies)
{
  const auto merged = [](std::vector<Record> fine) {
    MergeCoarser(fine, { Disc(50, 50, 20, 0.9F) });
    return ScoresOf(fine);
  };
  EXPECT_EQ(merged({}), std::vector{ 0.9F });
  EXPECT_EQ(merged({ Disc(45, 45, 4, 0.8F), Disc(55, 55, 9, 0.3F) }), std::vector{ 0.9F });
  EXPECT_EQ(merged({ Disc(50, 51, 19.5, 0.85F) }), std::vector{ 0.85F });
  EXPECT_EQ(merged({ Disc(42, 42, 7, 0.7F), Disc(58, 42, 7, 0.7F), Disc(42, 58, 7, 0.7F), Disc(58, 58, 7, 0.7F) }),
            std::vector(4, 0.7F));
}

TEST(CpuNucleusRules, DeathCountsThePixelsUnderBetterEllipses)
{
  constexpr int Side = 70;
  std::mt19937  random(3);
  Round         round{};
  round.map.stride = Side + 2 * MapMargin;
  round.beta = 1e6;
  round.overlapWeight = 1;
  std::vector<Candidate> candidates(60);
  std::generate(candidates.begin(), candidates.end(), [&] {
    return Candidate{
      AnyEllipse(random, Side), -static_cast<float>(1 + random() % 6) / 7.1F, static_cast<uint32_t>(random()), 1
    };
  });
  Context                context(On(Backend::Cpu, 3));
  std::vector<uint64_t>  overlaps(round.map.stride * round.map.stride, ~uint64_t{});
  std::vector<Candidate> after = candidates;
  MarkOverlaps(Cpu{ context }, round, after.data(), 60, overlaps.data());
  ApplyDeaths(Cpu{ context }, round, after.data(), 60, overlaps.data());

  int survivors = 0;
  for (size_t i = 0; i < candidates.size(); ++i)
  {
    auto         own = PixelsOf(candidates[i].ellipse, 1);
    const double area = static_cast<double>(own.size());
    for (const Candidate & other : candidates)
    {
      if (std::pair(other.energy, other.id) < std::pair(candidates[i].energy, candidates[i].id))
      {
        for (const auto & pixel : PixelsOf(other.ellipse, 1))
        {
          own.erase(pixel);
        }
      }
    }
    EXPECT_EQ(after[i].isAlive != 0, candidates[i].energy + 1 - static_cast<double>(own.size()) / area < 0) << i;
    survivors += after[i].isAlive != 0 ? 1 : 0;
  }
  EXPECT_GT(survivors, 10);
  EXPECT_LT(survivors, 50);
}
} // namespace
} // namespace cudaseg::test
