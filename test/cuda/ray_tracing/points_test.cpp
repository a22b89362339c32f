// SPDX-License-Identifier: Apache-2.0

#include "tracing.h"

namespace cudaseg::test
{
namespace
{
CUDASEG_BACKEND_SUITE(RayPoints);

using Point = std::array<double, 3>;

/** The room's points after `place`. One pixel in 50 is a hole that was 0 before that, and as many are NaN. */
template <typename T, typename TPlace>
std::vector<T>
CloudOf(const Room & room, const TPlace & place)
{
  std::vector<T> cloud;
  for (int64_t i = 0; i < room.shape.Count(); ++i)
  {
    const Voxel  at = VoxelAt(room.shape, i);
    const double z = i % 50 == 7 ? 0 : (i % 50 == 31 ? NAN : room.metres[i]);
    for (const double coordinate : place(Point{ (static_cast<double>(at.x) - room.camera.cx) / room.camera.fx * z,
                                                (static_cast<double>(at.y) - room.camera.cy) / room.camera.fy * z,
                                                z }))
    {
      cloud.push_back(static_cast<T>(coordinate));
    }
  }
  return cloud;
}

/** Turns about two axes, by angles whose sines and cosines are exact. */
Point
Turned(const Point & p)
{
  const double x = 0.6 * p[0] + 0.8 * p[2];
  const double z = 0.6 * p[2] - 0.8 * p[0];
  return { x, 0.28 * p[1] - 0.96 * z, 0.96 * p[1] + 0.28 * z };
}

TYPED_TEST(RayPoints, ACloudInAnyFrameHasTheRoomsPlanesInThatFrame)
{
  const Room room(160);
  using Turn = Point (*)(const Point &);
  const Turn asItIs = [](const Point & p) { return p; };
  const Turn forwardsLeftUp = [](const Point & p) { return Point{ p[2], -p[0], -p[1] }; };
  const Turn mirrored = [](const Point & p) { return Point{ p[0], p[1], -p[2] }; };
  for (const auto & [turnOf, originOf] : { std::pair(asItIs, Point{}),
                                           std::pair(forwardsLeftUp, Point{}),
                                           std::pair(mirrored, Point{}),
                                           std::pair(&Turned, Point{}),
                                           std::pair(&Turned, Point{ 30, -4, 2 }) })
  {
    const auto cloud = CloudOf<float>(room, [turn = turnOf, origin = originOf](const Point & p) {
      const Point q = turn(p);
      return Point{ 1000 * (q[0] + origin[0]), 1000 * (q[1] + origin[1]), 1000 * (q[2] + origin[2]) };
    });
    Shot       shot(On(TypeParam::value), room.shape);
    RayOptions options = Seeing({}, 1000);
    options.measure = true;
    shot.frame.points = shot.Keep(cloud);
    const Labels labels = shot.Run(options);
    ASSERT_EQ(shot.result.regions, 4U);
    EXPECT_GT(WorstMatch(room.truth, labels), 0.95);
    EXPECT_NEAR(shot.result.thresholds.depthNoise, 0.0015, 0.0004);
    std::map<uint32_t, std::map<uint32_t, int>> walls;
    for (size_t i = 0; i < labels.size(); ++i)
    {
      ASSERT_EQ(labels[i] == 0, i % 50 == 7 || i % 50 == 31) << i;
      ++walls[labels[i]][room.truth[i]];
    }
    for (uint32_t label = 1; label <= 4; ++label)
    {
      const auto         isRarer = [](const auto & a, const auto & b) { return a.second < b.second; };
      const Room::Wall & wall =
        room.walls[std::max_element(walls[label].begin(), walls[label].end(), isRarer)->first - 1];
      const FittedPlane plane = shot.tracer.Regions().Plane(label).value_or(FittedPlane{});
      double            fromCamera = plane.distance;
      for (int axis = 0; axis < 3; ++axis)
      {
        EXPECT_NEAR(plane.normal[axis], turnOf(wall.normal)[axis], 0.01);
        fromCamera += plane.normal[axis] * originOf[axis];
      }
      EXPECT_NEAR(fromCamera, wall.distance, 0.02);
    }
    Shot onCpu(On(Backend::Cpu), room.shape);
    onCpu.frame.points = cloud.data();
    EXPECT_EQ(onCpu.Run(options), labels);
    EXPECT_EQ(onCpu.tracer.Regions().Extent(2).centroid, shot.tracer.Regions().Extent(2).centroid);
  }
}

TYPED_TEST(RayPoints, ASmallMaskIsEnoughAndAnEmptyCloudIsAllHoles)
{
  const Room           room(320);
  std::vector<uint8_t> mask(room.shape.Count());
  for (int64_t row = 100; row < 112; ++row)
  {
    std::fill_n(mask.begin() + row * 320 + 150, 12, 1);
  }
  Shot shot(On(TypeParam::value), room.shape);
  shot.frame.points = shot.Keep(CloudOf<double>(room, Turned));
  shot.frame.mask = shot.Keep(mask);
  Labels labels = shot.Run();
  EXPECT_GT(labels.size() - std::count(labels.begin(), labels.end(), 0), 130U);
  shot.frame.points = shot.Keep(std::vector<float>(3 * mask.size(), NAN));
  EXPECT_EQ(shot.Run(), Labels(mask.size()));
}

TYPED_TEST(RayPoints, WhatNoCameraSawAndMillimetresWithoutAUnitAreRefused)
{
  const Room room(64);
  auto cloud = CloudOf<float>(room, [](const Point & p) { return Point{ 1000 * p[0], 1000 * p[1], 1000 * p[2] }; });
  Shot shot(On(TypeParam::value), room.shape);
  shot.frame.points = shot.Keep(cloud);
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "millimetres", [&] { shot.Run(); }));
  std::minstd_rand random(1);
  std::shuffle(cloud.begin(), cloud.end(), random);
  shot.frame.points = shot.Keep(cloud);
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "pinhole", [&] { shot.Run(Seeing({}, 1000)); }));
  shot.frame.depth = shot.frame.points;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "only one", [&] { shot.Run(Seeing({}, 1000)); }));
}

TYPED_TEST(RayPoints, TheExtentOfALiteralFrame)
{
  // A wall 2 m ahead, where a pixel is 0.02 m wide and 0.04 m high. It has 5 x 2 pixels, less one corner.
  Shot shot(On(TypeParam::value), Shape{ 6, 2 });
  shot.frame.depth = shot.Keep(std::vector<uint16_t>{ 0, 20, 20, 20, 20, 20, 0, 20, 20, 20, 20, 0 });
  RayOptions options = Seeing({ 100, 50, 1, 0 }, 10);
  options.measure = true;
  shot.Run(options);
  const RegionExtent extent = shot.tracer.Regions().Extent(1);
  for (int axis = 0; axis < 3; ++axis)
  {
    EXPECT_NEAR(extent.centroid[axis], (Point{ 0.02 * 16 / 9, 0.04 * 4 / 9, 2 })[axis], 1e-12);
    EXPECT_NEAR(extent.least[axis], (Point{ 0, 0, 2 })[axis], 1e-12);
    EXPECT_NEAR(extent.most[axis], (Point{ 0.08, 0.04, 2 })[axis], 1e-12);
  }
  EXPECT_NEAR(shot.tracer.Regions().Plane(1).value_or(FittedPlane{}).length, 0.08, 1e-9);
  EXPECT_NEAR(shot.tracer.Regions().Plane(1).value_or(FittedPlane{}).width, 0.04, 1e-9);
}

TEST(CpuRayCamera, AMatrixGivesItsFourNumbersOrSaysWhatIsWrong)
{
  EXPECT_FALSE(Camera::FromMatrix({ 500, 0, 320, 0, 510, 240, 0, 0, 1 }, 1000) != (Camera{ 500, 510, 320, 240, 1000 }));
  using Rows = std::array<double, 9>;
  for (const auto & [words, rows] : { std::pair("transposed", Rows{ 500, 0, 0, 0, 510, 0, 320, 240, 1 }),
                                      std::pair("skew of 0.5", Rows{ 500, 0.5, 320, 0, 510, 240, 0, 0, 1 }),
                                      std::pair("a pose", Rows{ 0.6, 0, 0.8, 0, 1, 0, -0.8, 0, 0.6 }),
                                      std::pair("ends in 0.5", Rows{ 250, 0, 160, 0, 255, 120, 0, 0, 0.5 }),
                                      std::pair("not finite", Rows{ NAN, 0, 320, 0, 510, 240, 0, 0, 1 }) })
  {
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, words, [matrix = rows] { Camera::FromMatrix(matrix, 1); }));
  }
}
} // namespace
} // namespace cudaseg::test
