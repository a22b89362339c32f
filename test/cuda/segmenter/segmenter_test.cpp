// SPDX-License-Identifier: Apache-2.0
// A Segmenter as a C++ program without ITK uses it.

#include "cudaseg/filters/gaussian/gaussian.h"
#include "cudaseg/region_growing/segmenter.h"
#include "cudaseg/watershed/segmenter.h"
#include "support/backends.h"

#include <numeric>
#include <random>

namespace cudaseg::test
{
namespace
{
CUDASEG_BACKEND_SUITE(Segmenters);

constexpr int16_t NoData = -1;

std::vector<uint32_t>
LabelsIn(Segmenter & segmenter, const Window & box, size_t result = 0)
{
  const auto * labels = segmenter.Labels(box, result).As<uint32_t>();
  return { labels, labels + box.size.Count() };
}

/** Noise in which single voxels, whole rows and whole slices have no data. */
std::vector<int16_t>
Holed(const Shape & shape, std::mt19937 & random)
{
  std::vector<int16_t> values(shape.Count());
  std::generate(
    values.begin(), values.end(), [&] { return random() % 5 == 0 ? NoData : static_cast<int16_t>(random() % 100); });
  for (const int64_t length : { shape.nx, shape.Slice() })
  {
    for (int64_t start = 0; start < shape.Count(); start += length)
    {
      std::fill_n(values.begin() + start, random() % 3 == 0 ? length : 0, NoData);
    }
  }
  return values;
}

/** The rule for filling, one axis after another, by looking further and further to both sides. */
std::vector<int16_t>
SlowlyFilled(std::vector<int16_t> values, const Shape & shape)
{
  for (const auto & [stride, length] :
       { std::pair(int64_t{ 1 }, shape.nx), std::pair(shape.nx, shape.ny), std::pair(shape.Slice(), shape.nz) })
  {
    const std::vector<int16_t> before = values;
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      for (int64_t step = 1; step < 2 * length && values[i] == NoData; ++step)
      {
        const int64_t offset = step % 2 == 1 ? -(step + 1) / 2 : step / 2;
        const int64_t at = i / stride % length + offset;
        values[i] = at >= 0 && at < length ? before[i + offset * stride] : NoData;
      }
    }
  }
  return values;
}

TYPED_TEST(Segmenters, MissingPixelsAreFilledByTheRuleInAnySlabs)
{
  std::mt19937 random(static_cast<unsigned>(TypeParam::value));
  for (const Shape & shape : { Shape{ 9, 7, 14 },
                               Shape{ 13, 20 },
                               Shape{ 1, 8, 12 },
                               Shape{ 6, 1, 17 },
                               Shape{ 1, 1, 30 },
                               Shape{ 5, 4, 25 } })
  {
    const std::vector<int16_t> values = Holed(shape, random);
    const std::vector<int16_t> filled = SlowlyFilled(values, shape);
    std::vector<uint8_t>       mask(values.size());
    std::transform(values.begin(), values.end(), mask.begin(), [](int16_t value) { return value != NoData; });
    std::vector<float>    relief(values.size());
    std::vector<uint32_t> expected(values.size());
    Context               cpu(On(Backend::Cpu));
    GaussianGradientMagnitude(cpu, filled.data(), relief.data(), shape, {});
    Watershed(cpu, relief.data(), mask.data(), expected.data(), shape);

    for (const uint64_t depth : { 0, 1, 3 })
    {
      WatershedSegmenter segmenter;
      segmenter.settings.backend = TypeParam::value;
      segmenter.inputOptions.noData = NoData;
      segmenter.options.slabDepth = depth;
      segmenter.SetInputs(ImageSource::Lend(values.data(), shape));
      segmenter.Run();
      EXPECT_EQ(segmenter.Streams(), depth > 0);
      EXPECT_TRUE(SameBytes(LabelsIn(segmenter, WholeOf(shape)), expected))
        << shape.nx << " wide, in slabs of " << depth;
    }
  }
}

TYPED_TEST(Segmenters, ATableAndAnyBoxOfLabels)
{
  // Two valleys along y, with the ridge at x = 2.
  const Shape              shape{ 5, 3 };
  const std::vector<float> relief{ 1, 2, 9, 4, 3, 1, 2, 9, 4, 3, 1, 2, 9, 4, 3 };
  for (const uint64_t depth : { 0, 1 })
  {
    WatershedSegmenter segmenter;
    segmenter.settings.backend = TypeParam::value;
    segmenter.settings.measures = segmenter.options.isRelief = true;
    segmenter.options.slabDepth = depth;
    ImageSource image = ImageSource::Lend(relief.data(), shape);
    image.placement.spacing = { 2, 0.5, 7 };
    image.placement.origin = { 10, 20, 0 };
    segmenter.SetInputs(image);
    segmenter.Run();
    EXPECT_EQ(LabelsIn(segmenter, { shape, { 2, 1 }, { 2, 2 } }), (std::vector<uint32_t>{ 1, 2, 1, 2 }));
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "not within", [&] { segmenter.Labels({ shape, { 4 }, { 2 } }); }));

    const Table table = segmenter.GetTable();
    segmenter.Forget();
    using Column = std::vector<double>;
    EXPECT_EQ(table.Values("voxels"), (Column{ 9, 6 }));
    EXPECT_EQ(table.Values("volume"), (Column{ 9, 6 }));
    EXPECT_EQ(table.Values("min_i"), (Column{ 0, 3 }));
    EXPECT_EQ(table.Values("max_j"), (Column{ 2, 2 }));
    EXPECT_EQ(table.Values("centroid_x"), (Column{ 12, 17 }));
    EXPECT_EQ(table.Values("centroid_y"), (Column{ 20.5, 20.5 }));
    EXPECT_EQ(table.Values("mean"), (Column{ 4, 3.5 }));
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "no column 'size'", [&] { table.Values("size"); }));
  }
}

TYPED_TEST(Segmenters, ASecondRunSeesNewPixels)
{
  std::vector<float> relief{ 0, 5, 0, 5, 0 };
  WatershedSegmenter segmenter;
  segmenter.settings.backend = TypeParam::value;
  segmenter.options.isRelief = true;
  segmenter.options.level = 1;
  segmenter.SetInputs(ImageSource::Lend(relief.data(), { 5 }));
  segmenter.Run();
  EXPECT_EQ(segmenter.Count().count, 3U);
  std::iota(relief.begin(), relief.end(), 0);
  segmenter.Run();
  EXPECT_EQ(LabelsIn(segmenter, WholeOf({ 5 })), std::vector<uint32_t>(5, 1));
}

TYPED_TEST(Segmenters, NewInputsDemandANewRun)
{
  const std::vector<float> small{ 0, 5, 0 };
  const std::vector<float> large(1 << 20);
  for (const uint64_t depth : { 0, 1 })
  {
    WatershedSegmenter segmenter;
    segmenter.settings.backend = TypeParam::value;
    segmenter.settings.measures = segmenter.options.isRelief = true;
    segmenter.options.slabDepth = depth;
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "call SetInputs", [&] { segmenter.Run(); }));
    segmenter.SetInputs(ImageSource::Lend(small.data(), { 3 }));
    segmenter.Run();
    segmenter.SetInputs(ImageSource::Lend(large.data(), { 1024, 1024 }));
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "run the filter", [&] { segmenter.Labels(WholeOf({ 1024, 1024 })); }));
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "run the filter", [&] { segmenter.GetTable(); }));
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "run the filter", [&] { segmenter.Mean(1); }));
  }
}

TYPED_TEST(Segmenters, ARunTakesThePresentOptions)
{
  const std::vector<float> values{ 1, 5, 2, 9, 0 };
  const Window             all = WholeOf({ 5 });
  WatershedSegmenter       segmenter;
  segmenter.settings.backend = TypeParam::value;
  segmenter.SetInputs(ImageSource::Lend(values.data(), all.size));
  segmenter.options.isRelief = true;
  segmenter.Run();
  EXPECT_EQ(LabelsIn(segmenter, all), (std::vector<uint32_t>{ 1, 1, 2, 3, 3 }));
  segmenter.options.level = -1;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "level must be", [&] { segmenter.Run(); }));
  segmenter.options.level = 4;
  segmenter.inputOptions.noData = 9;
  segmenter.Run();
  EXPECT_EQ(LabelsIn(segmenter, all), (std::vector<uint32_t>{ 1, 1, 1, 0, 2 }));
  segmenter.settings.labelType = ElementType::Of<uint64_t>();
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "run the filter again", [&] { segmenter.Labels(all); }));
}

TYPED_TEST(Segmenters, EachResultKeepsItsBoxAndIsMeasuredIfARunWasAskedTo)
{
  const std::vector<uint8_t> values{ 0, 0, 50, 0, 0, 50 };
  const Window               column{ { 3, 2 }, { 2 }, { 1, 2 } };
  RegionGrowingSegmenter     segmenter;
  segmenter.settings.backend = TypeParam::value;
  segmenter.options.scales = { 3, 100 };
  segmenter.SetInputs(ImageSource::Lend(values.data(), column.whole));
  segmenter.Run();
  const auto * fine = segmenter.Labels(column, 0).As<uint32_t>();
  const auto * coarse = segmenter.Labels(column, 1).As<uint32_t>();
  EXPECT_EQ((std::vector{ fine[0], fine[1], coarse[0], coarse[1] }), (std::vector<uint32_t>{ 2, 2, 1, 1 }));
  segmenter.settings.measures = true;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "not asked to measure", [&] { segmenter.GetTable(); }));
  segmenter.Run();
  EXPECT_EQ(segmenter.GetTable().Values("mean_1"), (std::vector<double>{ 0, 50 }));
}

TEST(CpuInputRules, ColourAndAlpha)
{
  const auto choose = [](auto pixels, unsigned bands, const InputOptions & options = {}, bool areChannels = false) {
    ImageSource image = ImageSource::Lend(pixels.data(), { static_cast<int64_t>(pixels.size() / bands) }, bands);
    image.areChannels = areChannels;
    const BandChoice choice = ChooseBands(image, options, {}, Spelling::Python, [](const std::string &) {});
    return std::string(choice.isRgb ? "rgb" : "bands") + (choice.hasAlpha ? " and alpha" : "");
  };
  using Bytes = std::vector<uint8_t>;
  InputOptions saysRgb;
  saysRgb.isRgb = true;
  EXPECT_EQ(choose(Bytes{ 1, 2, 3 }, 3), "rgb");
  EXPECT_EQ(choose(Bytes{ 1, 2, 3 }, 3, {}, /* areChannels */ true), "bands");
  EXPECT_EQ(choose(std::vector<float>{ 1, 2, 3 }, 3), "bands");
  EXPECT_EQ(choose(std::vector<float>{ 1, 2, 3 }, 3, saysRgb), "rgb");
  EXPECT_EQ(choose(Bytes{ 1, 2, 3, 255, 4, 5, 6, 0 }, 4), "rgb and alpha");
  EXPECT_EQ(choose(Bytes{ 1, 2, 3, 255, 4, 5, 6, 50 }, 4), "bands");
  EXPECT_EQ(choose(Bytes{ 1, 2, 3, 0, 4, 5, 6, 0 }, 4), "bands");

  const auto judge = [&](int opaque, int partial, int clear, bool hidesOneColour = false) {
    Bytes pixels;
    for (int i = 0; i < opaque + partial + clear; ++i)
    {
      const uint8_t fourth = i < opaque ? 255 : i < opaque + partial ? 50 : 0;
      pixels.insert(pixels.end(), { static_cast<uint8_t>(hidesOneColour ? 9 : i), 2, 3, fourth });
    }
    return choose(pixels, 4);
  };
  EXPECT_EQ(judge(1, 0, 99), "rgb and alpha");
  EXPECT_EQ(judge(9, 1, 9), "rgb and alpha");
  EXPECT_EQ(judge(9, 1, 1000, /* hidesOneColour */ true), "rgb and alpha");
  EXPECT_EQ(judge(5, 5, 100), "bands");
  for (const std::array<int, 3> & counts : { std::array{ 1, 0, 100 }, std::array{ 9, 1, 10 }, std::array{ 6, 5, 0 } })
  {
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "rgba or no_alpha", [&] { judge(counts[0], counts[1], counts[2]); }));
  }
}

TEST(CpuOptionList, ChecksRangesChoicesAndExclusions)
{
  RegionGrowingSegmenter growing;
  OptionList             list = growing.ListOptions();
  list.Set("rule", std::string("best-fit"));
  EXPECT_EQ(growing.options.rule, MergeRule::BestFit);
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "--shape must be a number from 0 to 1, not 2", [&] {
    list.Set("shape", 2.0, Spelling::Command);
  }));
  EXPECT_TRUE(Fails(
    ErrorKind::InvalidInput, "one of 'mutual', 'best-fit', not 'any'", [&] { list.Set("rule", std::string("any")); }));
  growing.options.compactness = -1;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "Compactness must be", [&] { list.Check(Spelling::Itk); }));

  WatershedSegmenter watershed;
  list = watershed.ListOptions();
  list.Set("sigma", std::vector<double>{ 2.0 });
  list.Set("split_objects", true);
  list.Set("relief", false);
  list.Check();
  list.Set("relief", true);
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "split_objects excludes relief", [&] { list.Check(); }));
}
} // namespace
} // namespace cudaseg::test
