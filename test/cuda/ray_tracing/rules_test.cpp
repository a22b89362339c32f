// SPDX-License-Identifier: Apache-2.0

#include "tracing.h"

#include "ray_tracing/features/flux.h"
#include "ray_tracing/merging/graph.h"
#include "ray_tracing/phases.h"

#include <numeric>

namespace cudaseg::test
{
namespace
{
using namespace ray_tracing;

TEST(CpuRayRules, LabAgreesWithItsDefinition)
{
  const auto linear = [](double x) { return x > 0.04045 ? std::pow((x + 0.055) / 1.055, 2.4) : x / 12.92; };
  const auto curve = [](double x) { return x > 216.0 / 24389 ? std::cbrt(x) : x * 841 / 108 + 4.0 / 29; };
  for (int i = 0; i < 18 * 18 * 18; ++i)
  {
    const int    steps[] = { i % 18, i / 18 % 18, i / 324 };
    const double r = linear(steps[0] / 17.0);
    const double g = linear(steps[1] / 17.0);
    const double b = linear(steps[2] / 17.0);
    const double x = curve((0.4124 * r + 0.3576 * g + 0.1805 * b) / 0.9505);
    const double y = curve(0.2126 * r + 0.7152 * g + 0.0722 * b);
    const double z = curve((0.0193 * r + 0.1192 * g + 0.9505 * b) / 1.089);
    const Lab    lab = LabOf(steps[0] / 17.0F, steps[1] / 17.0F, steps[2] / 17.0F);
    ASSERT_LT(std::hypot(lab.l - (116 * y - 16), lab.a - 500 * (x - y), lab.b - 200 * (y - z)), 0.15) << i;
  }
}

TEST(CpuRayRules, TheFluxOfAStepIsItsHeightAndAHoleAddsNone)
{
  constexpr int16_t M = MissingFeature;
  const int16_t     step[] = { 5, 5, 45, 5, 5, 45, 5, 5, 45 };
  const int16_t     beside[] = { 5, 5, M, 5, 5, M, M, M, M };
  EXPECT_EQ(SquaredGradient<false>(step + 4, 3, 0), 1600);
  EXPECT_EQ(SquaredGradient<false>(beside + 4, 3, 0), 0);
  std::array<int16_t, 27> cube{};
  std::fill_n(cube.begin(), 9, 30);
  EXPECT_EQ(SquaredGradient<true>(&cube[13], 3, 9), 900);
}

TEST(CpuRayRules, ATableThatIsJustLargeEnoughTakesEveryBorder)
{
  constexpr uint32_t  Count = 30000;
  std::vector<Border> slots(Count);
  Tallies             tallies{};
  const Borders       table = Borders::Of(slots.data(), Count, 1000, &tallies, /* isEnough */ true);
  for (uint32_t i = 0; i < 2 * Count; ++i)
  {
    table.Add<Cpu>(0, 1 + i % Count * 7, { 0, 1, 0, 0, 0 });
  }
  EXPECT_EQ(tallies.Total().overflows, 0U);
  EXPECT_EQ(tallies.Total().borders, Count);
  EXPECT_TRUE(std::all_of(slots.begin(), slots.end(), [](const Border & border) { return border.faces == 2; }));
}

/** The pixels of the ray that starts at the centre of a picture, and leaves to the right and a little downwards. */
std::vector<Grid::Point>
PathThrough(const std::function<int(int x, int y)> & flux,
            const std::function<int(int x, int y)> & value,
            float                                    allowance = 1000)
{
  const float * const none = nullptr;
  Net                 net{};
  net.picture = LayOut({ none }, { 101, 101 }, { RayOutput::Sparse, 38 });
  const Grid &          grid = net.picture.grid;
  std::vector<uint16_t> fluxes(grid.size, HoleFlux);
  std::vector<int16_t>  features(grid.size);
  for (int i = 0; i < 101 * 101; ++i)
  {
    fluxes[grid.At(i % 101, i / 101, 0)] = flux(i % 101 - 50, i / 101 - 50);
    features[grid.At(i % 101, i / 101, 0)] = static_cast<int16_t>(value(i % 101 - 50, i / 101 - 50));
  }
  Seed seed{ grid.At(50, 50, 0), 0, 0, 50, 50 };
  net.picture.flux = fluxes.data();
  net.picture.features = features.data();
  net.seeds = &seed;
  net.limits.edge = { 100, 0 };
  net.limits.deviation = { 50, 0 };
  net.limits.accumulation = { allowance, 0 };

  Packet<1, 3> packet;
  packet.Start(SeedStart<3>(net, 0), 0, 0);
  std::vector<Grid::Point> path{ { 0, 0, 0 } };
  for (int step = 0; step < grid.steps; ++step)
  {
    packet.Step(net.picture);
    if (const Grid::Point at = grid.PointAt(packet.at[0]); packet.move[0] != 0)
    {
      EXPECT_EQ(std::abs(at.x - 50 - path.back().x) + std::abs(at.y - 50 - path.back().y), 1) << "not a staircase";
      path.push_back({ at.x - 50, at.y - 50, 0 });
    }
  }
  return path;
}

TEST(CpuRayRules, ARayRunsStraightIsMirroredAndEndsInEachWay)
{
  const auto zero = [](int, int) { return 0; };
  const auto free = PathThrough(zero, zero);
  ASSERT_EQ(free.size(), 41U);
  EXPECT_EQ(free.back().x, 30);
  EXPECT_EQ(free.back().y, 10);

  // Turning takes a step.
  const auto mirrored = PathThrough([](int x, int) { return x > 10 ? 101 : 0; }, zero);
  EXPECT_EQ(mirrored.back().x, 10 - 19);
  EXPECT_EQ(mirrored.back().y, 10);

  // The seed, one pixel before the first of its three turns, two after each, and three down.
  EXPECT_EQ(PathThrough([](int x, int y) { return std::abs(x) > 1 || std::abs(y) > 9 ? 101 : 0; }, zero).size(),
            1 + 1 + 3 * 2 + 3U);
  EXPECT_EQ(PathThrough(zero, [](int x, int) { return x > 5 ? 101 : 0; }).back().x, 5);
  EXPECT_EQ(PathThrough([](int, int) { return 50; }, zero, 10).size(), 1 + 10 * 40 / 50U);
}

TEST(CpuRayRules, RisingFluxScattersARayThatHasAccumulatedMuch)
{
  const auto zero = [](int, int) { return 0; };
  const auto ridges = [](int x, int) { return x % 2 != 0 ? 99 : 0; };
  EXPECT_EQ(PathThrough(ridges, zero).back().x, 30);
  const auto scattered = PathThrough(ridges, zero, 90);
  EXPECT_EQ(scattered.size(), 41U);
  EXPECT_LT(scattered.back().x, 20);
}

/** Takes only the paths from the engine, and settles the net from them one step at a time, as one thread would. */
TEST(CpuRayRules, TheNetIsWhatItsPathsGiveInOrder)
{
  for (const Shape & shape : { Shape{ 90, 70 }, Shape{ 30, 25, 20 } })
  {
    const Patches<float> patches(shape, 1, 20);
    const RayFrame       frame{ patches.pixels.data() };
    RayOptions           options{ RayOutput::Sparse, 5 };
    options.thresholds = { 0, 60, 3 };
    Context   context(On(Backend::Cpu));
    Workspace workspace;
    Labels    labels(shape.Count());
    workspace.Begin(context, 0);
    Segment(Cpu{ context }, workspace, frame, shape, options, labels.data());

    const Grid      grid = LayOut(frame, shape, options).grid;
    const auto *    seeds = workspace.Take<Seed>(Slot::Seeds, 0);
    const auto *    moves = workspace.Take<uint8_t>(Slot::Paths, 0);
    const int16_t * features = workspace.Take<int16_t>(Slot::Features, 0);
    const auto      feature = [&](int64_t i) {
      const Voxel at = VoxelAt(shape, i);
      return features[grid.At(static_cast<int>(at.x), static_cast<int>(at.y), static_cast<int>(at.z))];
    };
    const int                         count = grid.Seeds();
    const int64_t                     offsets[] = { 0, 1, -1, shape.nx, -shape.nx, shape.Slice(), -shape.Slice() };
    std::vector<std::vector<int64_t>> paths(count * 8);
    std::vector<double>               means(count);
    for (int seed = 0; seed < count; ++seed)
    {
      double visits = 0;
      for (int ray = 0; ray < 8 && seeds[seed].IsPlaced(); ++ray)
      {
        std::vector<int64_t> & path = paths[seed * 8 + ray];
        path.push_back(SourceOf(grid, grid.PointAt(seeds[seed].at)));
        for (int step = 0; step <= grid.steps; ++step)
        {
          if (step > 0)
          {
            path.push_back(path.back() + offsets[moves[(seed * grid.steps + step - 1) * 8 + ray]]);
          }
          if (step == 0 || path[step] != path[step - 1])
          {
            means[seed] += (feature(path[step]) - means[seed]) / ++visits;
          }
        }
      }
    }
    // The scale is not told, but two pixels show it.
    const auto [low, high] = std::minmax_element(patches.pixels.begin(), patches.pixels.end());
    const double counts =
      (feature(high - patches.pixels.begin()) - feature(low - patches.pixels.begin())) / (*high - *low);

    std::vector<int> owner(shape.Count(), -1);
    std::vector<int> wonAt(shape.Count());
    for (int step = 0; step <= grid.steps; ++step)
    {
      for (int ray = 0; ray < count * 8; ++ray)
      {
        if (!paths[ray].empty() && owner[paths[ray][step]] < 0)
        {
          owner[paths[ray][step]] = ray / 8;
          wonAt[paths[ray][step]] = step;
        }
      }
    }
    std::vector<int> tree(count);
    std::iota(tree.begin(), tree.end(), 0);
    const auto meet = [&](int a, int b) {
      const double difference = std::abs(means[a] - means[b]) / counts;
      if (difference <= 3)
      {
        std::replace(tree.begin(), tree.end(), +std::max(tree[a], tree[b]), +std::min(tree[a], tree[b]));
      }
      return difference <= 3 * ClashLimit / LinkLimit;
    };
    std::vector<int> kept = owner;
    int              clashes = 0;
    for (int ray = 0; ray < count * 8; ++ray)
    {
      bool isAlive = true;
      for (int step = 1; step < static_cast<int>(paths[ray].size()); ++step)
      {
        const int64_t at = paths[ray][step];
        isAlive = isAlive && meet(ray / 8, owner[at]);
        kept[at] = !isAlive && owner[at] == ray / 8 && wonAt[at] == step ? -1 : kept[at];
      }
      clashes += isAlive ? 0 : 1;
    }
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      ForNeighbours(shape, i, [&](int64_t j) { kept[i] >= 0 && kept[j] >= 0 && meet(kept[i], kept[j]); });
    }
    Labels   numbers(count);
    uint32_t next = 0;
    for (int seed = 0; seed < count; ++seed)
    {
      numbers[seed] = tree[seed] == seed ? next += seeds[seed].IsPlaced() ? 1 : 0 : numbers[tree[seed]];
    }
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      ASSERT_EQ(labels[i], kept[i] < 0 ? 0 : numbers[kept[i]]) << i;
    }
    EXPECT_GT(clashes, 10);
    EXPECT_LT(next, count / 2U);
  }
}
} // namespace
} // namespace cudaseg::test
