// SPDX-License-Identifier: Apache-2.0

#include "tracing.h"

namespace cudaseg::test
{
namespace
{
CUDASEG_BACKEND_SUITE(RayDepth);

template <typename T>
Labels
ExpectPlanes(Backend backend, const Room & room, double unitsPerMetre)
{
  Shot shot(On(backend), room.shape);
  shot.frame.depth = shot.Keep(room.Depth<T>(unitsPerMetre));
  RayOptions options = Seeing(room.camera, unitsPerMetre);
  options.measure = true;
  Labels labels = shot.Run(options);
  EXPECT_EQ(shot.result.regions, 4U);
  EXPECT_GT(WorstMatch(room.truth, labels), 0.95);
  EXPECT_NEAR(shot.result.thresholds.depthNoise, 0.0015, 0.0004);
  for (uint32_t label = 1; label <= shot.result.regions; ++label)
  {
    std::vector<uint32_t> walls;
    for (size_t i = 0; i < labels.size(); ++i)
    {
      walls.insert(walls.end(), labels[i] == label ? 1 : 0, room.truth[i]);
    }
    std::sort(walls.begin(), walls.end());
    const Room::Wall & wall = room.walls[walls[walls.size() / 2] - 1];
    const FittedPlane  plane = shot.tracer.Regions().Plane(label).value_or(FittedPlane{});
    const double       depth = shot.tracer.Regions().MeanDepth(label);
    for (int axis = 0; axis < 3; ++axis)
    {
      EXPECT_NEAR(plane.normal[axis], wall.normal[axis], 0.01);
    }
    EXPECT_NEAR(plane.distance, wall.distance, 0.02);
    EXPECT_NEAR(plane.residual / (0.0015 * depth * wall.distance), 1, 0.25);
  }
  return labels;
}

TYPED_TEST(RayDepth, ARoomHasTheSamePlanesInAnyUnit)
{
  const Room   room(TypeParam::value == Backend::Cpu ? 640 : 160);
  const Labels millimetres = ExpectPlanes<uint16_t>(TypeParam::value, room, 1000);
  EXPECT_EQ(millimetres, ExpectPlanes<uint16_t>(Backend::Cpu, room, 1000));
  EXPECT_GT(WorstMatch(millimetres, ExpectPlanes<uint16_t>(TypeParam::value, room, 5000)), 0.97);
  EXPECT_GT(WorstMatch(millimetres, ExpectPlanes<float>(TypeParam::value, room, 1)), 0.97);
}

TYPED_TEST(RayDepth, EveryKindOfHoleStaysZeroAndLinksNothing)
{
  const Shape shape{ 61, 40 };
  Labels      halves(shape.Count());
  for (size_t i = 0; i < halves.size(); ++i)
  {
    halves[i] = i % 61 < 30 ? 1 : (i % 61 > 30 ? 2 : 0);
  }
  ForEachType(PixelTypes{}, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    const std::array holes{ zero, Limits::max(), Limits::quiet_NaN(), Limits::infinity(), Limits::lowest() };
    std::vector      depth(halves.size(), static_cast<decltype(zero)>(200));
    for (size_t y = 0; y < 40; ++y)
    {
      depth[y * 61 + 30] = holes[y % holes.size()];
    }
    Shot shot(On(TypeParam::value), shape);
    shot.frame.depth = shot.Keep(depth);
    RayOptions options = Seeing({ 50, 50, 30, 20 }, 100);
    EXPECT_EQ(shot.Run(options), halves);
    options.output = RayOutput::Sparse;
    EXPECT_EQ(WorstMatch(halves, shot.Run(options)), 1);
  });
}

TYPED_TEST(RayDepth, AStepSplitsParallelPlanesAndColourSplitsOne)
{
  const Shape          shape{ 96, 64 };
  std::minstd_rand     random(1);
  std::vector<float>   depth;
  std::vector<uint8_t> colour;
  Labels               byDepth;
  Labels               byBoth;
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const bool isNear = i % 96 > 60;
    const bool isRed = !isNear && i / 96 > 30;
    depth.push_back(static_cast<float>((isNear ? 0.97 : 1) + 0.0015 * NormalDeviate(random)));
    colour.insert(colour.end(), { static_cast<uint8_t>(isRed ? 220 : 100), 100, 100 });
    byDepth.push_back(isNear ? 2 : 1);
    byBoth.push_back(isRed ? 3 : byDepth.back());
  }
  Shot shot(On(TypeParam::value), shape);
  shot.frame.depth = shot.Keep(depth);
  EXPECT_EQ(shot.Run(Seeing({ 500, 500, 48, 32 }, 1)), byDepth);
  shot.frame = { shot.Keep(colour), 3, true, shot.frame.depth };
  EXPECT_EQ(shot.Run(Seeing({ 500, 500, 48, 32 }, 1)), byBoth);
}

TYPED_TEST(RayDepth, TheTableOfALiteralFrame)
{
  // A wall 2 m ahead, and a line of pixels that holes cut off from it.
  Shot shot(On(TypeParam::value), Shape{ 4, 3 });
  shot.frame.depth = shot.Keep(std::vector<uint16_t>{ 20, 20, 0, 50, 20, 20, 0, 50, 0, 20, 0, 50 });
  shot.frame.values = shot.Keep(std::vector<float>{ 1, 2, 9, 7, 3, 4, 9, 7, 9, 5, 9, 10 });
  RayOptions options = Seeing({ 100, 100, 2, 1 }, 10);
  options.measure = true;
  EXPECT_EQ(shot.Run(options), (Labels{ 1, 1, 0, 2, 1, 1, 0, 2, 0, 1, 0, 2 }));
  const RegionTable & table = shot.tracer.Regions();
  EXPECT_EQ(table.Area(1), 5U);
  EXPECT_EQ(table.Mean(1, 0), 3);
  EXPECT_EQ(table.Mean(2, 0), 8);
  EXPECT_EQ(table.MeanDepth(2), 5);
  const auto [lowest, highest] = table.Box(2);
  EXPECT_EQ((std::array{ lowest.x, lowest.y, highest.x, highest.y }), (std::array<int64_t, 4>{ 3, 0, 3, 2 }));
  EXPECT_NEAR(table.Plane(1).value_or(FittedPlane{}).normal[2], -1, 1e-9);
  EXPECT_NEAR(table.Plane(1).value_or(FittedPlane{}).distance, 2, 1e-9);
  EXPECT_FALSE(table.Plane(2));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "no region 3", [&] { table.Area(3); }));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "no band 1", [&] { table.Mean(1, 1); }));
}

TEST(CpuRayDepth, StepsOfDisparityAreNoiseAndAFewNearPixelsAreNot)
{
  for (const double steps : { 348, 174 })
  {
    Room room(640, 0);
    for (double & z : room.metres)
    {
      z = steps / std::round(steps / z);
    }
    Shot shot(On(Backend::Cpu), room.shape);
    shot.frame.depth = shot.Keep(room.Depth<uint16_t>(1000));
    EXPECT_GT(WorstMatch(room.truth, shot.Run(Seeing(room.camera, 1000))), 0.93) << steps;
    EXPECT_EQ(shot.result.regions, 4U) << steps;
  }
  Room room(320);
  std::fill_n(room.metres.begin(), 640, 0.001);
  Shot shot(On(Backend::Cpu), room.shape);
  shot.frame.depth = room.metres.data();
  EXPECT_GT(WorstMatch(room.truth, shot.Run(Seeing(room.camera, 1))), 0.93);
}

TYPED_TEST(RayDepth, ShadingDoesNotSplitAPlane)
{
  const Shape          shape{ 200, 120 };
  std::vector<uint8_t> colour;
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    colour.insert(colour.end(), 3, static_cast<uint8_t>(20 + i % 200));
  }
  Shot shot(On(TypeParam::value), shape);
  shot.frame = { shot.Keep(colour), 3, true, shot.Keep(std::vector<float>(shape.Count(), 2)) };
  EXPECT_EQ(shot.Run(Seeing({ 500, 500, 100, 60 }, 1)), Labels(shape.Count(), 1));
}

TEST(CpuRayDepth, TheNoiseAllowanceFollowsTheSensor)
{
  for (const double noise : { 0.0, 0.0005, 0.003, 0.005 })
  {
    const Room room(640, noise);
    Shot       shot(On(Backend::Cpu), room.shape);
    shot.frame.depth = room.metres.data();
    EXPECT_GT(WorstMatch(room.truth, shot.Run(Seeing(room.camera, 1))), 0.93) << noise;
    EXPECT_EQ(shot.result.regions, 4U) << noise;
  }
}
} // namespace
} // namespace cudaseg::test
