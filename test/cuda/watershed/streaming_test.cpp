// SPDX-License-Identifier: Apache-2.0
#include "segmenting.h"

#ifdef _WIN32
#  include <io.h>
#else
#  include <sys/resource.h>
#endif

#include <csignal>
#include <filesystem>

namespace cudaseg::test
{
namespace
{
void
ExpectSameForAnyDepth(Backend backend, Landscape land)
{
  for (const bool full : { false, true })
  {
    land.fullyConnected = full;
    const Labels expected = ReferenceBasins(land);
    Scene<>      scene(On(backend), land);
    for (const int64_t depth : { 1, 2, 7, 1000 })
    {
      scene.request.options.descent = depth == 2 && full ? Descent::PathFollowing : Descent::PointerJumping;
      EXPECT_TRUE(SameBytes(scene.Segment(depth), expected))
        << land.shape.nx << "x" << land.shape.ny << "x" << land.shape.nz << ", full " << full << ", depth " << depth;
      EXPECT_EQ(scene.count.count, *std::max_element(expected.begin(), expected.end()));
    }
  }
}

/** A channel between walls that spirals in the x-z plane of every other y, and passes from each spiral to the next. */
std::vector<int64_t>
SpiralIn3D(const Shape & shape)
{
  std::vector<int64_t> path;
  std::vector<int64_t> turn = SpiralPath(shape.nx);
  for (int64_t y = 0; y < shape.ny; y += 2, std::reverse(turn.begin(), turn.end()))
  {
    for (const int64_t at : turn)
    {
      path.push_back(IndexOf(shape, { at % shape.nx, y, at / shape.nx }));
    }
    if (y + 1 < shape.ny)
    {
      path.push_back(path.back() + shape.nx);
    }
  }
  return path;
}

Landscape
NoisyLandscape(const Shape & shape, uint32_t levels = 1000)
{
  return { Noise<double>(shape, levels, 1), shape };
}

int64_t
OpenFiles()
{
#ifdef _WIN32
  constexpr int MostDescriptors = 2048;
  int64_t       count = 0;
  for (int descriptor = 0; descriptor < MostDescriptors; ++descriptor)
  {
    count += _get_osfhandle(descriptor) != -1 ? 1 : 0;
  }
  return count;
#else
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
#endif
}

CUDASEG_BACKEND_SUITE(Slabs);

TYPED_TEST(Slabs, NoiseAndTerracesGiveTheSameLabelsAtAnyDepth)
{
  uint32_t seed = 0;
  for (const Shape & shape : { Shape{ 35, 7, 16 }, Shape{ 40, 23, 1 }, Shape{ 1, 9, 15 }, Shape{ 1, 1, 9 }, Shape{} })
  {
    ExpectSameForAnyDepth(TypeParam::value, NoisyLandscape(shape));
    ExpectSameForAnyDepth(TypeParam::value, { Noise<double>(shape, 2, ++seed), shape });
    ExpectSameForAnyDepth(TypeParam::value, { Heights(Terraces(shape, ++seed)), shape });
    ExpectSameForAnyDepth(TypeParam::value,
                          { Heights(Terraces(shape, ++seed)), shape, false, Noise<uint8_t>(shape, 3, seed) });
    ExpectSameForAnyDepth(TypeParam::value, { std::vector<double>(shape.Count(), 4), shape });
  }
  const Shape shape{ 20, 18, 22 };
  ExpectSameForAnyDepth(TypeParam::value, { Padded<double>(shape, 0, 1), shape });
  ExpectSameForAnyDepth(TypeParam::value, { Padded<double>(shape, 999, 1), shape });
}

TYPED_TEST(Slabs, SpiralsMayLeaveASlabAndComeBack)
{
  const Shape                shape{ 15, 3, 15 };
  const std::vector<int64_t> path = SpiralIn3D(shape);
  Landscape                  valley{ std::vector<double>(shape.Count(), 9999), shape };
  Landscape                  plateau = valley;
  Landscape                  minimum = valley;
  for (size_t i = 0; i < path.size(); ++i)
  {
    valley.relief[path[i]] = static_cast<double>(path.size() - i);
    plateau.relief[path[i]] = i == 0 || i + 1 == path.size() ? 0 : 5;
    minimum.relief[path[i]] = 0;
  }
  for (const Landscape & land : { valley, plateau, minimum })
  {
    ExpectSameForAnyDepth(TypeParam::value, land);
  }
}

TYPED_TEST(Slabs, UShapedPlateauIsSplitAlongItsLength)
{
  // Two arms from z = 0, of which the second has its exit two slices further in, and a bend at z = 9.
  const Shape shape{ 3, 1, 10 };
  Landscape   land{ std::vector<double>(30, 5), shape, false, std::vector<uint8_t>(30, 1) };
  for (int64_t z = 0; z < 9; ++z)
  {
    land.mask[3 * z + 1] = 0;
  }
  land.relief[0] = land.relief[3 * 3 + 2] = 0;
  const Labels labels = Scene<>(On(TypeParam::value), land).Segment(2);
  EXPECT_EQ(labels[3 * 8], 1U);
  EXPECT_EQ(labels[3 * 9], 2U);
  ExpectSameForAnyDepth(TypeParam::value, land);
}

TYPED_TEST(Slabs, OnlyUnresolvedSlabsAreVisitedAgain)
{
  const Shape shape{ 9, 1, 200 };
  Landscape   land{ std::vector<double>(shape.Count()), shape };
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    land.relief[i] = static_cast<double>(i);
  }
  const auto visits = [&] {
    Scene<> scene(On(TypeParam::value), land);
    return StreamedBasins(scene.context, scene.Source(), scene.request.job, {}, { 2 }).PlateauVisits();
  };
  EXPECT_EQ(visits(), 0);
  std::fill_n(land.relief.begin() + 9 * 100, 9 * 8, 900); // Four of the hundred slabs.
  EXPECT_GE(visits(), 4);
  EXPECT_LE(visits(), 12);
}

TYPED_TEST(Slabs, WindingPlateauCostsNoVisitForEachTurn)
{
  // A channel that runs up and down through all the slabs, with an exit at either end, between walls.
  for (const int64_t ny : { 1, 3 })
  {
    const Shape shape{ 161, ny, 70 };
    Landscape   land{ std::vector<double>(shape.Count(), 5), shape };
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      const Voxel at = VoxelAt(shape, i);
      land.relief[i] = at.x % 2 == 1 && at.z != (at.x % 4 == 1 ? shape.nz - 1 : 0) ? 9 : 5;
    }
    land.relief.front() = land.relief.back() = 0;
    Scene<> scene(On(TypeParam::value), land);
    EXPECT_LE(StreamedBasins(scene.context, scene.Source(), scene.request.job, {}, { 7 }).PlateauVisits(), 5 * 10);
    ExpectSameForAnyDepth(TypeParam::value, land);
  }
}

TEST(CpuSlabs, PorousPlateausAreSplitAsInMemory)
{
  // Near the threshold of percolation, the shortest paths wind in every direction.
  for (uint32_t seed = 0; seed < 12; ++seed)
  {
    const bool   isFlat = seed % 2 == 0;
    const Shape  shape = isFlat ? Shape{ 300, 280, 1 } : Shape{ 40, 45, 50 };
    Landscape    land{ Noise<double>(shape, 1000, seed), shape };
    const double open = isFlat ? 610 : 330;
    std::for_each(land.relief.begin(), land.relief.end(), [&](double & value) {
      value = value == 0 && seed % 4 < 2 ? 0 : (value < open ? 5 : 9);
    });
    std::fill_n(land.relief.begin(), 30, 0);
    std::fill_n(land.relief.rbegin(), 30, 0);
    if (seed % 3 != 1)
    {
      // Low walls leave plateaus at several heights, which drain into one another.
      const std::vector<uint8_t> terraces = Terraces(shape, seed);
      std::transform(land.relief.begin(),
                     land.relief.end(),
                     terraces.begin(),
                     land.relief.begin(),
                     [](double value, uint8_t terrace) { return value + (terrace > 25 ? 1 : 0); });
      land.markers = Noise<uint64_t>(shape, 40000, seed + 20);
      std::replace_if(land.markers.begin(), land.markers.end(), [](uint64_t value) { return value > 15; }, 0);
    }
    Scene<> scene(On(Backend::Cpu), land);
    EXPECT_TRUE(SameBytes(scene.Segment(1 + seed % 3), scene.Segment(0))) << seed;
  }
}

TYPED_TEST(Slabs, SourceIsReadOnceAndSlicesAreServedInAnyOrder)
{
  const Shape                              shape{ 11, 7, 20 };
  Scene<>                                  scene(On(TypeParam::value), NoisyLandscape(shape, 4));
  const Labels                             expected = scene.Segment(0, { 1, 0, 0, true });
  std::vector<std::pair<int64_t, int64_t>> reads;
  const SlabSource                         source{ [&](int64_t first, int64_t end) {
    reads.emplace_back(first, end);
    return scene.From(first);
  } };
  WatershedJob job = scene.request.job;
  job.merges = true;
  StreamedBasins basins(scene.context, source, job, {}, { 6 });
  basins.Choose(scene.context, { 1, 0, 0, true });
  std::mt19937 random(1);
  for (int piece = 0; piece < 30; ++piece)
  {
    const int64_t         first = static_cast<int64_t>(random() % 20);
    const int64_t         end = first + static_cast<int64_t>(random() % (21 - first));
    std::vector<uint32_t> labels((end - first) * shape.Slice());
    basins.Write(scene.context, first, end, labels.data());
    EXPECT_TRUE(std::equal(labels.begin(), labels.end(), expected.begin() + first * shape.Slice()))
      << first << " " << end;
  }
  EXPECT_EQ(reads, (decltype(reads){ { 0, 8 }, { 4, 14 }, { 10, 20 }, { 16, 20 } }));
}

TYPED_TEST(Slabs, PoolStaysWithinTheBudgetOnTheWorstRelief)
{
  const Shape shape{ 40, 30, 80 };
  Landscape   land{ std::vector<double>(shape.Count()), shape };
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(shape, i);
    land.relief[i] = static_cast<double>((at.x + at.y + at.z) % 2);
  }
  Scene<>      scene(On(TypeParam::value), land);
  const Labels expected = scene.Segment(0);
  const auto   usage = TypeParam::value == Backend::Cpu ? GetHostPoolUsage : GetDevicePoolUsage;
  scene.request.memoryBudget = 400'000;
  EmptyPool();
  const size_t before = usage().inUseBytes;
  EXPECT_TRUE(SameBytes(scene.Segment(0), expected));
  EXPECT_TRUE(scene.run.Streams());
  EXPECT_LE(usage().peakBytes - before, 400'000U);
}

/** The budget that the refusal of a graph names. */
uint64_t
BudgetForGraph(const std::function<void()> & segment)
{
  try
  {
    segment();
  }
  catch (const BudgetError & error)
  {
    EXPECT_NE(std::string(error.what()).find("for their graph"), std::string::npos) << error.what();
    return error.NeededBytes();
  }
  throw std::logic_error("the graph was not refused");
}

TYPED_TEST(Slabs, TooSmallABudgetIsRefusedWithOneThatWorks)
{
  const Shape     shape{ 20, 20, 200 };
  const Labelling many{ 0, 0, 9000 };
  Scene<>         scene(On(TypeParam::value), NoisyLandscape(shape));
  const Labels    expected = scene.Segment(0, many);
  scene.request.memoryBudget = 1000;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "budget of at least", [&] { scene.Segment(0, many); }));
  EXPECT_EQ(scene.slabsRead, 0);

  scene.request.memoryBudget = 2 * LeastBudget(scene.request, scene.context.OnDevice());
  const uint64_t needed = BudgetForGraph([&] { scene.Segment(0, many); });

  scene.request.memoryBudget = needed;
  EXPECT_TRUE(SameBytes(scene.Segment(0, many), expected));
}

TYPED_TEST(Slabs, MergingAndMarkersNeedNoRoomForTheGraph)
{
  const Shape shape{ 12, 10, 400 };
  Landscape   land = NoisyLandscape(shape);
  for (const Labelling & labelling : { Labelling{ 30, 10 }, Labelling{ 0, 0, 40 }, Labelling{} })
  {
    land.markers = labelling.Merges() ? std::vector<uint64_t>() : Noise<uint64_t>(shape, 2000, 3);
    std::replace_if(land.markers.begin(), land.markers.end(), [](uint64_t value) { return value > 3; }, 0);
    Scene<>      scene(On(TypeParam::value), land);
    const Labels expected = scene.Segment(0, labelling);
    scene.request.memoryBudget = 80'000; // The graph of these 7,000 basins would take 500,000 bytes.
    EXPECT_TRUE(SameBytes(scene.Segment(0, labelling), expected));
    EXPECT_TRUE(scene.run.Streams());
  }
}

TYPED_TEST(Slabs, EveryBudgetAboveTheOneThatIsNamedWorks)
{
  const Shape shape{ 12, 10, 300 };
  for (const int64_t roughSlices : { 100, 200, 300 })
  {
    Landscape land = NoisyLandscape(shape);
    std::fill(land.relief.begin() + roughSlices * shape.Slice(), land.relief.end(), 0);
    Scene<>      scene(On(TypeParam::value), land);
    const Labels many = scene.Segment(0, { 0, 0, 90 });
    const Labels few = scene.Segment(0, { 0, 0, 30 });
    scene.request.pulledBytes = 4;
    scene.request.memoryBudget = LeastBudget(scene.request, scene.context.OnDevice());
    const uint64_t needed = BudgetForGraph([&] { scene.Segment(0, { 0, 0, 90 }); });
    const auto     voxels = static_cast<uint64_t>(shape.Count());
    for (uint64_t budget = needed; budget < 26 * voxels; budget += voxels)
    {
      scene.request.memoryBudget = budget;
      EXPECT_TRUE(SameBytes(scene.Segment(0, { 0, 0, 30 }), few)) << budget;
      EXPECT_TRUE(SameBytes(scene.Relabel({ 0, 0, 90 }), many)) << budget;
    }
  }
}

TYPED_TEST(Slabs, FailuresLeaveNothingAndTheNextRunWorks)
{
  const Shape    shape{ 30, 20, 24 };
  int            reports = -1;
  ContextOptions where = On(TypeParam::value);
  where.progress = [&](double) { return reports-- != 0; };
  Scene<>      scene(where, NoisyLandscape(shape, 3));
  const Labels expected = scene.Segment(0, { 1 });
  scene.run.Forget();
  const int64_t files = OpenFiles();
  const size_t  bytes = GetHostPoolUsage().inUseBytes + GetDevicePoolUsage().inUseBytes;

  for (const int report : { 0, 2, 4, 7, 10, 13, 15 })
  {
    reports = report;
    EXPECT_THROW(scene.Segment(6, { 1 }), Cancelled) << report;
  }
  reports = -1;

  const SlabSource truncated{ [&](int64_t first, int64_t) {
    return first < 10 ? scene.From(first) : throw std::out_of_range("cut");
  } };
  scene.run.Forget();
  scene.run.Plan(scene.context, scene.request);
  EXPECT_THROW(scene.run.SegmentInSlabs(scene.context, truncated), std::out_of_range);

#ifndef _WIN32
  // A limit on the size of files, which Windows lacks, stands in for a full disk.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{ 20'000, limit.rlim_max };
  const auto   handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto full = Fails(ErrorKind::Storage, "cannot write scratch", [&] { scene.Segment(6, { 1 }); });
  setrlimit(RLIMIT_FSIZE, &limit);
  static_cast<void>(std::signal(SIGXFSZ, handler));
  EXPECT_TRUE(full);
#endif

  scene.request.scratchDirectory = "/no/such/folder";
  EXPECT_TRUE(Fails(ErrorKind::Storage, "/no/such/folder", [&] { scene.Segment(6, { 1 }); }));
  scene.request.scratchDirectory = "";

  EXPECT_EQ(OpenFiles(), files);
  EXPECT_EQ(GetHostPoolUsage().inUseBytes + GetDevicePoolUsage().inUseBytes, bytes);
  EXPECT_TRUE(SameBytes(scene.Segment(6, { 1 }), expected));
}

TEST(CpuSlabs, MoreThanTwoToThe32VoxelsAreRightInTheLastSlice)
{
  if (std::getenv("CUDASEG_SLOW_TESTS") == nullptr)
  {
    GTEST_SKIP() << "set CUDASEG_SLOW_TESTS to run it; it needs 6 GB of scratch";
  }
  // Cubes of five voxels a side, each with a pit in the middle.
  const Shape          shape{ 1600, 1600, 1700 };
  const auto           fromMiddle = [](int64_t at) { return static_cast<uint8_t>(std::abs(at % 5 - 2)); };
  std::vector<uint8_t> slab;
  const SlabSource     source{ [&](int64_t first, int64_t end) {
    slab.resize((end - first) * shape.Slice());
    for (int64_t row = 0; row < (end - first) * shape.ny; ++row)
    {
      const int rest = fromMiddle(row % shape.ny) + fromMiddle(first + row / shape.ny);
      for (int64_t x = 0; x < shape.nx; ++x)
      {
        slab[row * shape.nx + x] = static_cast<uint8_t>(rest + fromMiddle(x));
      }
    }
    return WatershedInput{ slab.data() };
  } };
  ASSERT_GT(shape.Count(), int64_t{ 1 } << 32);
  Context            context(On(Backend::Cpu));
  const WatershedJob job{ shape, ElementType::Of<uint8_t>(), ElementType::Of<uint32_t>() };
  StreamedBasins     basins(context, source, job, {}, PlanSlabs(context, job, uint64_t{ 1 } << 30));
  EXPECT_EQ(basins.Choose(context, {}).count, 320U * 320 * 340);

  std::vector<uint32_t> labels(shape.Slice());
  std::vector<uint32_t> expected(shape.Slice());
  basins.Write(context, shape.nz - 1, shape.nz, labels.data());
  for (int64_t i = 0; i < shape.Slice(); ++i)
  {
    expected[i] = static_cast<uint32_t>((339 * 320 + i / shape.nx / 5) * 320 + i % shape.nx / 5 + 1);
  }
  EXPECT_TRUE(SameBytes(labels, expected));
}
} // namespace
} // namespace cudaseg::test
