// SPDX-License-Identifier: Apache-2.0

#include "tracing.h"

#include "cudaseg/runtime/memory.h"

#include <set>

namespace cudaseg::test
{
namespace
{
CUDASEG_BACKEND_SUITE(RayTracing);

TYPED_TEST(RayTracing, FindsPatchesOfGreyColourAndBands)
{
  for (const int bands : { 1, 2, 3, 5, 40 })
  {
    for (const double noise : { 0, 3 })
    {
      const Patches patches({ 83, 70 }, bands, noise);
      Shot          shot(On(TypeParam::value), patches);
      EXPECT_EQ(WorstMatch(patches.truth, shot.Run()), 1) << bands << " bands, noise " << noise;
      EXPECT_EQ(shot.result.regions, 5U);
    }
  }
}

TYPED_TEST(RayTracing, FindsPatchesInAVolume)
{
  for (const int bands : { 1, 3 })
  {
    const Patches patches({ 35, 30, 28 }, bands, 3);
    Shot          shot(On(TypeParam::value), patches);
    const Labels  labels = shot.Run({ RayOutput::Merged, 4 });
    EXPECT_GT(WorstMatch(patches.truth, labels), 0.995); // The tips of wedges go to their neighbours.
    EXPECT_TRUE(IsComplete(labels, patches.shape, {}, 5, 32));
  }
}

TYPED_TEST(RayTracing, AnyShapeAndSpacingGivesValidLabelsAndTheCpusBytes)
{
  std::minstd_rand random(3);
  int              trial = 0;
  for (const Shape & shape : { Shape{ 1, 1 },
                               { 17, 31 },
                               { 1, 40 },
                               { 28, 2 },
                               { 65, 33 },
                               { 32, 1, 9 },
                               { 1, 9, 8 },
                               { 2, 2, 2 },
                               { 9, 7, 11 } })
  {
    for (const int spacing : { 1, 2, 3, 7, 16, 50 })
    {
      SCOPED_TRACE(++trial);
      Patches              patches(shape, 1 + static_cast<int>(random() % 4), std::array{ 0, 5, 200 }[random() % 3]);
      std::vector<uint8_t> mask(random() % 2 * shape.Count());
      std::generate(mask.begin(), mask.end(), [&] { return random() % 5; });
      Shot shot(On(TypeParam::value), patches);
      Shot cpu(On(Backend::Cpu, 1), patches);
      shot.frame.mask = mask.empty() ? nullptr : shot.Keep(mask);
      cpu.frame.mask = mask.empty() ? nullptr : mask.data();

      RayOptions options{ trial % 3 == 0 ? RayOutput::Complete : RayOutput::Merged, spacing, 0.25 * (random() % 5) };
      options.minimumSize = random() % 12;
      Labels labels = shot.Run(options);
      ASSERT_TRUE(IsComplete(labels, shape, mask, shot.result.regions, *options.minimumSize));
      ASSERT_EQ(labels, cpu.Run(options));

      options.output = RayOutput::Sparse;
      options.unvisited = 9999;
      labels = shot.Run(options);
      ASSERT_EQ(labels, cpu.Run(options));
      std::set<uint32_t> used{ 0, 9999 };
      for (size_t i = 0; i < labels.size(); ++i)
      {
        ASSERT_EQ(labels[i] != 0, mask.empty() || mask[i] != 0);
        used.insert(labels[i]);
      }
      ASSERT_EQ(used.size(), shot.result.regions + 2);
      ASSERT_EQ(*std::next(used.rbegin()), shot.result.regions);
    }
  }
}

TYPED_TEST(RayTracing, EveryTypeGivesTheSameLabels)
{
  for (const int bands : { 1, 3 })
  {
    const Patches patches({ 40, 36 }, bands, 0);
    const Labels  expected = Shot(On(Backend::Cpu), patches).Run({ RayOutput::Merged, 4 });
    ForEachType(PixelTypes{}, [&](auto zero) {
      Shot shot(On(TypeParam::value), Patches<decltype(zero)>(patches.shape, bands, 0));
      EXPECT_EQ(shot.Run({ RayOutput::Merged, 4 }), expected);
    });
    for (const RayOutput output : { RayOutput::Sparse, RayOutput::Merged })
    {
      Shot         shot(On(TypeParam::value), patches);
      const Labels labels = shot.Run({ output });
      EXPECT_TRUE(std::equal(labels.begin(), labels.end(), shot.Run<uint16_t>({ output }).begin()));
      EXPECT_TRUE(std::equal(labels.begin(), labels.end(), shot.Run<uint64_t>({ output }).begin()));
    }
  }
}

TYPED_TEST(RayTracing, ScaleOffsetOutliersAndNotANumberDoNotMisleadIt)
{
  for (const auto & [scale, offset] : { std::pair(1e-200, 0.0), { 1.0, 1e12 }, { -1e200, 0.0 } })
  {
    Patches<double> patches({ 83, 70 }, 1, 3);
    for (double & value : patches.pixels)
    {
      value = value * scale + offset;
    }
    patches.pixels[500] = NAN;
    patches.pixels[900] = -INFINITY;
    patches.pixels[1000] = 1e9 * scale;
    const Labels labels = Shot(On(TypeParam::value), patches).Run();
    EXPECT_GT(WorstMatch(patches.truth, labels), 0.995) << scale;
    EXPECT_EQ(std::count(labels.begin(), labels.end(), 0), 2);
    EXPECT_EQ(labels[500] + labels[900], 0U);
  }
}

TYPED_TEST(RayTracing, OneBrightPixelDoesNotSetTheWhite)
{
  for (const float white : { 1.0F, 255.0F, 4095.0F })
  {
    Patches<float> patches({ 83, 70 }, 3, 3);
    for (float & value : patches.pixels)
    {
      value *= white / 240; // The brightest patch overshoots.
    }
    patches.pixels[600] = 60000;
    EXPECT_GT(WorstMatch(patches.truth, Shot(On(TypeParam::value), patches).Run()), 0.995) << white;
  }
}

TYPED_TEST(RayTracing, AnEdgeMapServesAloneOrBesideAnImage)
{
  const Patches      patches({ 83, 70 }, 1, 0);
  std::vector<float> edges(patches.truth.size());
  for (int64_t i = 0; i < patches.shape.Count(); ++i)
  {
    ForNeighbours(
      patches.shape, i, [&](int64_t j) { edges[i] = patches.truth[j] > patches.truth[i] ? 0.7F : edges[i]; });
  }
  edges[0] = 500; // An outlier.
  Shot shot(On(TypeParam::value), patches.shape);
  shot.frame.edges = shot.Keep(edges);
  EXPECT_GT(WorstMatch(patches.truth, shot.Run()), 0.88);
  EXPECT_EQ(shot.result.regions, 5U);
  shot.frame.values = shot.Keep(patches.pixels);
  EXPECT_EQ(WorstMatch(patches.truth, shot.Run()), 1);
  shot.frame.edges = shot.Keep(std::vector<uint8_t>(edges.size()));
  shot.Run();
  EXPECT_EQ(shot.result.regions, 1U);
}

/** The map has a thick, high ridge, and a faint false one. The values have a step near the ridge, and stripes. */
TYPED_TEST(RayTracing, BordersLieOnTheHighRidgesOfAnEdgeMapWhateverTheValues)
{
  const Shape          shape{ 96, 64 };
  std::minstd_rand     random(1);
  std::vector<float>   edges;
  std::vector<uint8_t> values;
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(shape, i);
    const auto  ridge = [](int64_t distance) { return std::exp(static_cast<double>(-distance * distance) / 18); };
    edges.push_back(static_cast<float>(ridge(at.x - 40) + 0.16 * ridge(at.x - 70) + 0.005 * NormalDeviate(random)));
    values.push_back(static_cast<uint8_t>((at.x > 44 ? 150 : 50) + at.y / 3 % 2 * 40));
  }
  for (const int spacing : { 4, 8, 16 })
  {
    for (const bool hasValues : { false, true })
    {
      Shot shot(On(TypeParam::value), shape);
      shot.frame.edges = shot.Keep(edges);
      shot.frame.values = hasValues ? std::optional<ConstPixels>(shot.Keep(values)) : std::nullopt;
      const Labels labels = shot.Run({ RayOutput::Merged, spacing });
      for (int64_t i = 0; i < shape.Count(); ++i)
      {
        const int64_t x = i % shape.nx;
        ASSERT_TRUE(std::abs(x - 40) <= 1 || labels[i] == (x < 40 ? 1U : 2U))
          << x << ' ' << spacing << ' ' << hasValues;
      }
      shot.Run({ RayOutput::Merged, spacing, 1 });
      EXPECT_GE(shot.result.regions, 3U) << "a high sensitivity keeps the faint ridge";
    }
  }
}

TYPED_TEST(RayTracing, AFurtherFrameAllocatesNothingAndForgetsTheLast)
{
  const Patches first({ 70, 60 }, 3, 0);
  const Patches second({ 70, 60 }, 3, 25);
  for (const RayOutput output : { RayOutput::Sparse, RayOutput::Merged })
  {
    Shot shot(On(TypeParam::value), first);
    shot.Run({ output });
    const uint64_t allocations = shot.tracer.Allocations();
    const uint64_t expected = RayTracingBytes(shot.frame, shot.shape, { output });
    EXPECT_LE(shot.tracer.Bytes(), expected);
    EXPECT_GT(shot.tracer.Bytes(), expected * 2 / 3);
    shot.frame.values = shot.Keep(second.pixels);
    EXPECT_EQ(shot.Run({ output }), Shot(On(Backend::Cpu), second).Run({ output }));
    EXPECT_EQ(shot.tracer.Allocations(), allocations);
  }
}

TYPED_TEST(RayTracing, AMaskOfSpecksOutgrowsTheUsualRoomOrIsRefused)
{
  const Patches        patches({ 81, 60 }, 1, 0);
  std::vector<uint8_t> mask(patches.truth.size());
  for (size_t i = 0; i < mask.size(); i += 2)
  {
    mask[i] = 1;
  }
  Shot shot(On(TypeParam::value), patches);
  shot.frame.mask = shot.Keep(mask);
  RayOptions options;
  options.memoryLimit = RayTracingBytes(shot.frame, shot.shape, options);
  uint64_t needed = 0;
  try
  {
    shot.Run(options);
  }
  catch (const BudgetError & error)
  {
    needed = error.NeededBytes();
  }
  ASSERT_GT(needed, options.memoryLimit);
  options.memoryLimit = needed;
  EXPECT_TRUE(IsComplete(shot.Run(options), shot.shape, mask, 2430, 32));

  shot.frame.mask = shot.Keep(std::vector<uint8_t>(mask.size()));
  EXPECT_EQ(shot.Run(), Labels(mask.size()));
  EXPECT_EQ(shot.result.regions, 0U);
}

TEST(CpuRayTracing, ThreadsInstructionSetsAndRepeatsChangeNothing)
{
  const Room room(320);
  for (const Patches<> & patches :
       { Patches({ 641, 479 }, 3, 30), Patches({ 70, 75, 50 }, 1, 30), Patches(room.shape, 4, 9) })
  {
    for (RayOptions options : { RayOptions{ RayOutput::Sparse, 5 }, RayOptions{ RayOutput::Merged, 5, 0.9 } })
    {
      options.camera = room.camera;
      const auto run = [&](const ContextOptions & where) {
        Shot shot(where, patches);
        shot.frame.depth = patches.bands == 4 ? std::optional<ConstPixels>(room.metres.data()) : std::nullopt;
        return shot.Run(options);
      };
      const Labels expected = run(On(Backend::Cpu, 1));
      ForEachCpuSetUp([&](const ContextOptions & where) { EXPECT_TRUE(SameBytes(run(where), expected)); });
    }
  }
  Shot         shot(On(Backend::Cpu, 4), Patches({ 300, 200 }, 3, 30));
  const Labels first = shot.Run({ RayOutput::Merged, 3, 0.9 });
  for (int repeat = 0; repeat < 50; ++repeat)
  {
    ASSERT_TRUE(SameBytes(shot.Run({ RayOutput::Merged, 3, 0.9 }), first));
  }
}

TEST(CpuRayTracing, ConstantRampsAndPureNoiseAreOneRegion)
{
  const Shape      shape{ 641, 479 };
  std::minstd_rand random(1);
  for (const auto & [slope, noise] : { std::pair(0.0, 0.0), { 0.3, 0.0 }, { 0.3, 4.0 }, { 0.0, 10.0 } })
  {
    std::vector<float> values(shape.Count());
    for (size_t i = 0; i < values.size(); ++i)
    {
      values[i] = static_cast<float>(slope * static_cast<double>(i % 641) + noise * NormalDeviate(random));
    }
    Shot shot(On(Backend::Cpu), shape);
    shot.frame.values = values.data();
    EXPECT_EQ(shot.Run(), Labels(values.size(), 1)) << slope << ' ' << noise;
  }
}

TEST(CpuRayTracing, TheNetCoversMuchAndCrossesNoEdge)
{
  const Patches patches({ 320, 256 }, 3, 4);
  Shot          shot(On(Backend::Cpu), patches);
  const Labels  net = shot.Run({ RayOutput::Sparse, 16 });
  EXPECT_EQ(shot.result.seeds, 320U);
  EXPECT_LT(shot.result.regions, 32U);
  EXPECT_LT(std::count(net.begin(), net.end(), 0), net.size() * 0.8);
  std::map<uint32_t, uint32_t> patchOf;
  for (size_t i = 0; i < net.size(); ++i)
  {
    ASSERT_TRUE(net[i] == 0 || patchOf.emplace(net[i], patches.truth[i]).first->second == patches.truth[i]);
  }
}

TEST(CpuRayTracing, ALinkLimitGivesSuperpixels)
{
  const Patches patches({ 320, 256 }, 3, 4);
  Shot          shot(On(Backend::Cpu), patches);
  for (const int limit : { 1, 2, 4 })
  {
    const Labels labels = shot.Run({ RayOutput::Merged, 16, 0.5, limit });
    EXPECT_TRUE(IsComplete(labels, patches.shape, {}, shot.result.regions, 64));
    std::set<std::array<int64_t, 3>> parts;
    for (int64_t i = 0; i < patches.shape.Count(); ++i)
    {
      parts.insert({ i % 320 / 16 / limit, i / 320 / 16 / limit, patches.truth[i] });
    }
    EXPECT_GT(shot.result.regions, 280U / (limit * limit));
    EXPECT_LT(shot.result.regions, parts.size() + shot.result.seeds / 10); // Some seeds meet no other.
    std::map<uint32_t, uint32_t> patchOf;
    for (size_t i = 0; i < labels.size(); ++i)
    {
      ASSERT_EQ(patchOf.emplace(labels[i], patches.truth[i]).first->second, patches.truth[i]);
    }
  }
}

TEST(CpuRayTracing, ThresholdsAreReportedAndCanBeGiven)
{
  Shot shot(On(Backend::Cpu), Patches<float>({ 200, 160 }, 1, 5));
  shot.Run();
  EXPECT_NEAR(shot.result.thresholds.noise, 5, 2.5);
  RayOptions options{ RayOutput::Sparse };
  options.thresholds = { 0, 20, 1e-4 };
  shot.Run(options);
  EXPECT_GT(shot.result.regions, shot.result.seeds * 0.95);
  EXPECT_NEAR(shot.result.thresholds.edge, 20, 1e-3);
  options.thresholds = { 0, 1000, 1000 };
  shot.Run(options);
  EXPECT_LT(shot.result.regions, 5U);
  options = {};
  options.thresholds.noise = 500;
  shot.Run(options);
  EXPECT_EQ(shot.result.regions, 1U);
}

TEST(CpuRayTracing, SensitivityKeepsFainterBorders)
{
  Shot     shot(On(Backend::Cpu), Patches({ 120, 100 }, 1, 30));
  uint64_t before = 0;
  for (const double sensitivity : { 0.0, 0.6, 1.0 })
  {
    shot.Run({ RayOutput::Merged, 8, sensitivity });
    EXPECT_GT(shot.result.regions, before);
    before = shot.result.regions;
  }
}

TEST(CpuRayTracing, RefusalsNameTheirCause)
{
  const float * const none = nullptr;
  const RayFrame      grey{ none };
  const RayFrame      depth{ std::nullopt, 1, false, none };
  const auto          refuses =
    [](const char * text, const RayFrame & frame, const RayOptions & options, Shape shape = { 9, 9 }) {
      return Fails(ErrorKind::InvalidInput, text, [&] { CheckRayTracing(frame, shape, options); });
    };
  EXPECT_TRUE(refuses("needs values", {}, {}));
  EXPECT_TRUE(refuses("spacing", grey, { RayOutput::Merged, 0 }));
  EXPECT_TRUE(refuses("sensitivity", grey, { RayOutput::Merged, 8, NAN }));
  EXPECT_TRUE(refuses("threshold", grey, { RayOutput::Merged, 8, 0.5, 0, 0, { -1 } }));
  EXPECT_TRUE(refuses("three bands", { none, 2, true }, {}));
  EXPECT_TRUE(refuses("2^30", grey, {}, { 2000, 2000, 2000 }));
  EXPECT_TRUE(refuses("intrinsics", depth, {}));
  EXPECT_TRUE(refuses("units per metre", depth, Seeing({ 1, 1, 0, 0 }, 0)));
  EXPECT_TRUE(refuses("2D", depth, Seeing({ 1, 1, 0, 0 }, 1), { 9, 9, 9 }));

  Shot       shot(On(Backend::Cpu), Patches({ 300, 300 }, 1, 0));
  RayOptions options{ RayOutput::Complete, 1, 0.5, 1 };
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "regions do not fit in 16-bit", [&] { shot.Run<uint16_t>(options); }));
  options = { RayOutput::Sparse };
  options.unvisited = 2;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "must be above the net's", [&] { shot.Run(options); }));
}
} // namespace
} // namespace cudaseg::test
