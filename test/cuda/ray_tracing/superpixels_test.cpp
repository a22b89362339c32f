// SPDX-License-Identifier: Apache-2.0

#include "tracing.h"

#include "ray_tracing/superpixels/superpixels.h"

#include <numeric>

namespace cudaseg::test
{
namespace
{
CUDASEG_BACKEND_SUITE(Superpixels);

RayOptions
Spaced(int spacing, double sensitivity = 0.5)
{
  return { RayOutput::Merged, spacing, sensitivity, /* linkLimit */ 1 };
}

/** The share of the labelled pixels that lie in the true region which most of their superpixel lies in. */
double
Purity(const Labels & truth, const Labels & found)
{
  std::map<std::pair<uint32_t, uint32_t>, double> shared;
  std::map<uint32_t, double>                      most;
  for (size_t i = 0; i < truth.size(); ++i)
  {
    most[found[i]] = std::max(most[found[i]], found[i] != 0 ? ++shared[{ found[i], truth[i] }] : 0);
  }
  const double pure =
    std::accumulate(most.begin(), most.end(), 0.0, [](double sum, auto one) { return sum + one.second; });
  return pure / static_cast<double>(found.size() - std::count(found.begin(), found.end(), 0));
}

/** The mean number of a pixel's neighbours that have another label. Squares of side s give about 4 / s. */
double
Raggedness(const Labels & labels, const Shape & shape)
{
  double faces = 0;
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    ForNeighbours(shape, i, [&](int64_t other) { faces += labels[other] != labels[i] ? 1 : 0; });
  }
  return faces / static_cast<double>(shape.Count());
}

TYPED_TEST(Superpixels, AFlatImageGivesItsCells)
{
  for (const Shape & shape : { Shape{ 40, 24 }, Shape{ 16, 24, 16 } })
  {
    Shot shot(On(TypeParam::value), shape);
    shot.frame.values = shot.Keep(std::vector<uint8_t>(shape.Count(), 7));
    Labels cells;
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      const Voxel at = VoxelAt(shape, i);
      cells.push_back(static_cast<uint32_t>(1 + (at.z / 8 * 3 + at.y / 8) * (shape.nx / 8) + at.x / 8));
    }
    // A round's sampled rows move all centres of a 2D image alike, which shifts the borders by a row at most.
    const Labels labels = shot.Run(Spaced(8));
    EXPECT_EQ(shot.result.regions, cells.back());
    EXPECT_GT(WorstMatch(cells, labels), 0.75);
  }
}

TYPED_TEST(Superpixels, NoneCrossesABorderOfGreyColourOrBands)
{
  for (const auto & [shape, bands] : { std::pair(Shape{ 83, 70 }, 1),
                                       { { 83, 70 }, 3 },
                                       { { 50, 44 }, 5 },
                                       { { 50, 44 }, 40 },
                                       { { 26, 24, 22 }, 3 } })
  {
    const Patches patches(shape, bands, 3);
    Shot          shot(On(TypeParam::value), patches);
    const Labels  labels = shot.Run(Spaced(6));
    EXPECT_GT(Purity(patches.truth, labels), 0.999) << bands;
    EXPECT_TRUE(IsComplete(labels, shape, {}, shot.result.regions, shape.nz > 1 ? 108 : 18));
    EXPECT_NEAR(static_cast<double>(shot.result.regions * (shape.nz > 1 ? 216 : 36)) / shape.Count(), 1, 0.2);
  }
}

TYPED_TEST(Superpixels, NoneCrossesACreaseOrAJumpInDepth)
{
  Room room(128, 0.0003);
  for (int64_t i = 0; i < room.shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(room.shape, i);
    const bool  isBox = std::abs(at.x - 61) < 19 && std::abs(at.y - 29) < 14;
    room.metres[i] = i % 97 == 0 ? 0 : (isBox ? 2 : room.metres[i]);
    room.truth[i] = isBox ? 5 : room.truth[i];
  }
  RayOptions options = Spaced(10);
  options.camera = room.camera;
  const auto run = [&](const ContextOptions & where, bool hasValues) {
    Shot shot(where, room.shape);
    shot.frame.depth = shot.Keep(room.metres);
    shot.frame.values =
      hasValues ? std::optional<ConstPixels>(shot.Keep(Patches(room.shape, 1, 2).pixels)) : std::nullopt;
    return shot.Run(options);
  };
  const Labels labels = run(On(TypeParam::value), false);
  EXPECT_GT(Purity(room.truth, labels), 0.97);
  EXPECT_EQ(std::count(labels.begin(), labels.end(), 0), DivideUp(room.shape.Count(), 97));
  EXPECT_EQ(labels, run(On(Backend::Cpu, 1), false));

  std::vector<double> points;
  for (int64_t i = 0; i < room.shape.Count(); ++i)
  {
    const Voxel  at = VoxelAt(room.shape, i);
    const double depth = room.metres[i];
    points.push_back((static_cast<double>(at.x) - room.camera.cx) / room.camera.fx * depth);
    points.push_back((static_cast<double>(at.y) - room.camera.cy) / room.camera.fy * depth);
    points.push_back(depth);
  }
  Shot cloud(On(TypeParam::value), room.shape);
  cloud.frame.points = cloud.Keep(points);
  EXPECT_GT(Purity(labels, cloud.Run(Spaced(10))), 0.95) << "a point cloud gives the superpixels of its depth";

  const Labels withValues = run(On(TypeParam::value), true);
  EXPECT_GT(Purity(room.truth, withValues), 0.95);
  EXPECT_GT(Purity(Patches(room.shape, 1, 0).truth, withValues), 0.98);
  EXPECT_EQ(withValues, run(On(Backend::Cpu, 1), true));
}

TYPED_TEST(Superpixels, AnyShapeSpacingAndMaskGivesValidLabelsAndTheCpusBytes)
{
  std::minstd_rand random(5);
  for (const Shape & shape :
       { Shape{ 1, 1 }, { 17, 31 }, { 1, 40 }, { 28, 9 }, { 92, 33 }, { 32, 1, 9 }, { 2, 2, 2 }, { 19, 11, 13 } })
  {
    for (const int spacing : { 1, 2, 3, 9, 17, 256 })
    {
      SCOPED_TRACE(testing::Message() << shape.Count() << " pixels, spacing " << spacing);
      const Patches        patches(shape, 1 + static_cast<int>(random() % 7), std::array{ 0, 5, 200 }[random() % 3]);
      std::vector<uint8_t> mask(random() % 2 * shape.Count());
      for (size_t i = 0; i < mask.size(); ++i)
      {
        mask[i] = patches.truth[i] == 2 ? 0 : random() % 5;
      }
      Shot shot(On(TypeParam::value), patches);
      Shot cpu(On(Backend::Cpu, 1), patches);
      shot.frame.mask = mask.empty() ? nullptr : shot.Keep(mask);
      cpu.frame.mask = mask.empty() ? nullptr : mask.data();
      RayOptions options = Spaced(spacing, 0.25 * (random() % 5));
      options.minimumSize = std::array{ 0, 3, 12, 150 }[random() % 4];
      const Labels labels = shot.Run(options);
      ASSERT_TRUE(IsComplete(labels, shape, mask, shot.result.regions, *options.minimumSize));
      ASSERT_EQ(labels, cpu.Run(options));
    }
  }
}

TYPED_TEST(Superpixels, TheBudgetIsEnoughForAnyFrameAndAFurtherOneAllocatesNothing)
{
  const Patches patches({ 61, 40 }, 3, 0);
  Shot          shot(On(TypeParam::value), patches);
  RayOptions    options = Spaced(8);
  options.memoryLimit = RayTracingBytes(shot.frame, shot.shape, options);
  shot.Run(options);
  const uint64_t       allocations = shot.tracer.Allocations();
  std::vector<uint8_t> specks(patches.truth.size());
  for (size_t i = 0; i < specks.size(); i += 2)
  {
    specks[i] = 1;
  }
  shot.frame.mask = shot.Keep(specks);
  EXPECT_TRUE(IsComplete(shot.Run(options), shot.shape, specks, 1220, 32));
  shot.frame.mask = shot.Keep(std::vector<uint8_t>(specks.size()));
  EXPECT_EQ(shot.Run(options), Labels(specks.size()));
  EXPECT_EQ(shot.tracer.Allocations(), allocations);
}

TEST(CpuSuperpixels, NoiseLeavesThemCompactAndSensitivityLoosensThem)
{
  const Shape        shape{ 320, 256 };
  std::minstd_rand   random(1);
  std::vector<float> values(shape.Count());
  std::generate(values.begin(), values.end(), [&] { return NormalDeviate(random); });
  Shot shot(On(Backend::Cpu), shape);
  shot.frame.values = values.data();
  const double usual = Raggedness(shot.Run(Spaced(16)), shape);
  EXPECT_LT(usual, 1.25 * 4 / 16);
  EXPECT_EQ(shot.result.regions, 320U);
  EXPECT_GT(Raggedness(shot.Run(Spaced(16, 1)), shape), usual);
}

TEST(CpuSuperpixels, ThreadsAndInstructionSetsChangeNothing)
{
  for (const auto & [patches, spacing] : { std::pair(Patches({ 641, 479 }, 3, 30), 16),
                                           { Patches({ 380, 300 }, 5, 30), 5 },
                                           { Patches({ 641, 479 }, 1, 30), 200 },
                                           { Patches({ 70, 75, 50 }, 1, 30), 9 } })
  {
    const auto run = [&, &patches = patches, spacing = spacing](const ContextOptions & where) {
      return Shot(where, patches).Run(Spaced(spacing));
    };
    const Labels expected = run(On(Backend::Cpu, 1));
    ForEachCpuSetUp([&](const ContextOptions & where) { EXPECT_TRUE(SameBytes(run(where), expected)); });
  }
}

/** Clusters of random traits, whose rounds are checked against their definitions in double precision. */
TEST(CpuSuperpixels, PixelsChooseTheNearestCentreAndCentresAreTheMeansOfTheirMembers)
{
  using namespace ray_tracing;
  std::minstd_rand random(2);
  Context          context(On(Backend::Cpu));
  for (const Shape & shape : { Shape{ 45, 38 }, Shape{ 27, 22, 19 } })
  {
    constexpr int         Traits = 4;
    constexpr int         Spacing = 6;
    const Grid            grid = MakeGrid(shape, Spacing);
    std::vector<int16_t>  traits(size_t{ Traits } * grid.size, MissingFeature);
    std::vector<uint32_t> owners(grid.size, Hole);
    std::vector<int32_t>  valid;
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      const Voxel voxel = VoxelAt(shape, i);
      if (random() % 9 != 0)
      {
        valid.push_back(grid.At(static_cast<int>(voxel.x), static_cast<int>(voxel.y), static_cast<int>(voxel.z)));
        owners[valid.back()] = Unvisited;
        for (int trait = 0; trait < Traits; ++trait)
        {
          traits[trait * grid.size + valid.back()] = static_cast<int16_t>(static_cast<int>(random() % 4001) - 2000);
        }
      }
    }
    Clusters all = Clusters::On({ grid, Traits, Traits, traits.data(), nullptr, nullptr, owners.data() }, false);
    std::vector<float> centres((size_t{ 3 } + Traits) * all.Count());
    std::vector<float> stiffness(all.Count(), 1.5F);
    all.weights = { 0.01F, 0.02F, 0, 0 };
    all.traits = traits.data();
    all.centres = centres.data();
    all.stiffness = stiffness.data();

    // A pixel as a point in the space of a cluster's centre.
    const auto pointOf = [&](int32_t at, int cluster) {
      const Grid::Point   pixel = grid.PointAt(at);
      const Voxel         cell = VoxelAt({ all.x.cells, all.y.cells, all.z.cells }, cluster);
      std::vector<double> point{ static_cast<double>(pixel.x - cell.x * Spacing),
                                 static_cast<double>(pixel.y - cell.y * Spacing),
                                 static_cast<double>(pixel.z - cell.z * Spacing) };
      for (int trait = 0; trait < Traits; ++trait)
      {
        point.push_back(traits[trait * grid.size + at] * (trait == 0 ? 0.01 : 0.02));
      }
      return point;
    };
    const auto distance = [&](int32_t at, int cluster) {
      const std::vector<double> point = pointOf(at, cluster);
      double                    sum = 0;
      for (size_t part = 0; part < point.size(); ++part)
      {
        sum += (part < 3 ? 1.5 : 1) * std::pow(point[part] - all.CentreOf(cluster)[part], 2);
      }
      return sum;
    };

    MoveCentres(Cpu{ context }, all, {}, false);
    ChooseCentres(Cpu{ context }, all, {});
    std::map<uint32_t, std::vector<std::vector<double>>> sampled;
    for (const int32_t at : valid)
    {
      const Grid::Point pixel = grid.PointAt(at);
      const auto        isNear = [](int position, int cell, int cells) {
        return std::abs(std::min(position / Spacing, cells - 1) - cell) <= 1;
      };
      double least = HUGE_VAL;
      for (int cluster = 0; cluster < all.Count(); ++cluster)
      {
        if (isNear(pixel.x, cluster % all.x.cells, all.x.cells) &&
            isNear(pixel.y, cluster / all.x.cells % all.y.cells, all.y.cells) &&
            isNear(pixel.z, cluster / all.x.cells / all.y.cells, all.z.cells))
        {
          least = std::min(least, distance(at, cluster));
        }
      }
      ASSERT_NEAR(distance(at, static_cast<int>(owners[at])), least, 1e-4 * least);
      if ((pixel.y + pixel.z) % 3 == 2)
      {
        sampled[owners[at]].push_back(pointOf(at, static_cast<int>(owners[at])));
      }
    }
    EXPECT_EQ(std::count(owners.begin(), owners.end(), Hole), grid.size - static_cast<int64_t>(valid.size()));

    MoveCentres(Cpu{ context }, all, { 3, 2 }, true);
    for (const auto & [cluster, points] : sampled)
    {
      for (int part = 0; part < 3 + Traits; ++part)
      {
        const double sum = std::accumulate(
          points.begin(), points.end(), 0.0, [&](double total, auto & point) { return total + point[part]; });
        ASSERT_NEAR(all.CentreOf(cluster)[part], sum / static_cast<double>(points.size()), 1e-4);
      }
    }
  }
}
} // namespace
} // namespace cudaseg::test
