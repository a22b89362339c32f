// SPDX-License-Identifier: Apache-2.0
// What real slides and microscopes add to a clean picture must not change its nuclei.

#include "cudaseg/nuclei/glass.h"
#include "finding.h"

namespace cudaseg::test
{
namespace
{
Labels
Fluorescent(const Tissue<float> & tissue)
{
  return Search(On(Backend::Cpu), tissue).Run({ Stain::Fluorescence });
}

/** Sets each value to `change(value, x, y)`. */
template <typename TChange>
Tissue<float>
Changed(Tissue<float> tissue, const TChange & change)
{
  for (int64_t i = 0; i < static_cast<int64_t>(tissue.pixels.size()); ++i)
  {
    tissue.pixels[i] = change(tissue.pixels[i], i / tissue.bands % tissue.width, i / tissue.bands / tissue.width);
  }
  return tissue;
}

TEST(CpuRealFaults, TissueHasTheSameNucleiWhateverLiesBesideIt)
{
  const Tissue<float> faint(400, 120, Scattered(200, 120, 15, 6.5, 3, 1), 25, Pink, { 170, 130, 185 });
  const auto          outlines = [](const Tissue<float> & tissue) {
    Search search(On(Backend::Cpu), tissue);
    search.Run(At(0.5));
    std::vector<std::array<Nucleus::Point, 32>> found;
    for (const Nucleus & nucleus : search.All())
    {
      found.insert(found.end(), nucleus.centre[0] < 200 ? 1 : 0, nucleus.outline);
    }
    return found;
  };
  const auto alone = outlines(faint);
  EXPECT_GT(alone.size(), 90);
  for (const float dark : { 0.0F, 40.0F })
  {
    const auto spots = [&](float value, int64_t x, int64_t y) {
      return x > 260 && x % 14 < 9 && y % 14 < 9 ? dark : value;
    };
    EXPECT_EQ(outlines(Changed(faint, spots)), alone);
  }
}

TEST(CpuRealFaults, FillsHotPixelsAndBrightCellsHideNoFluorescence)
{
  const Tissue<float> clean(230, 200, Scattered(200, 200, 40, 11, 4, 1), 6, { 20 }, { 80 });
  std::mt19937        random(1);
  const auto          filled = [](float value, int64_t x, int64_t) { return x < 201 ? value + 3000 : 0; };
  const auto          hot = [&](float value, int64_t, int64_t) { return random() % 1000 == 0 ? 4095 : value; };
  const auto          dead = [&](float value, int64_t, int64_t) { return random() % 1000 == 0 ? 0 : value + 3000; };
  const auto          bright = [&](float value, int64_t x, int64_t y) {
    const uint32_t label = clean.truth[y * clean.width + x];
    return label % 4 == 1 ? 12 * value : value;
  };
  EXPECT_EQ(F1(clean.truth, Fluorescent(Changed(clean, filled)), 0.7), 1);
  EXPECT_EQ(F1(clean.truth, Fluorescent(Changed(clean, hot)), 0.7), 1);
  EXPECT_EQ(F1(clean.truth, Fluorescent(Changed(clean, dead)), 0.7), 1);
  EXPECT_EQ(F1(clean.truth, Fluorescent(Changed(clean, bright)), 0.7), 1);
}

TEST(CpuRealFaults, SmallAndLargeFluorescentNucleiAreFoundTogether)
{
  std::vector<Blob> blobs = Scattered(120, 240, 20, 6, 2, 1);
  blobs.insert(blobs.end(), { { 180, 50, 32, 26, 1 }, { 190, 170, 55, 45, 2 } });
  const Tissue<float> tissue(260, 240, blobs, 6, { 20 }, { 120 });
  EXPECT_EQ(F1(tissue.truth, Fluorescent(tissue), 0.7), 1);
}

TEST(CpuRealFaults, ALargeNucleusOfFewPhotonsIsOne)
{
  for (const double radius : { 25.0, 60.0, 130.0, 230.0 })
  {
    const auto          side = static_cast<int64_t>(3.4 * radius);
    const Tissue<float> one(side, side, { { 1.7 * radius, 1.6 * radius, radius, 0.85 * radius, 1 } }, 0, { 3 }, { 83 });
    std::mt19937        random(1);
    const auto          photons = [&](float value, int64_t, int64_t) {
      return static_cast<float>(std::poisson_distribution<>(value / 10)(random));
    };
    EXPECT_EQ(F1(one.truth, Fluorescent(Changed(one, photons)), 0.8), 1) << radius;
  }
}

TEST(CpuRealFaults, ARoundColonyIsNotOneNucleus)
{
  for (const double radius : { 45.0, 150.0 })
  {
    std::vector<Blob> blobs;
    for (const Blob & blob : Scattered(480, 480, 14, 6.5, 0.5, 1))
    {
      blobs.insert(blobs.end(), std::hypot(blob.x - 240, blob.y - 240) < radius ? 1 : 0, blob);
    }
    const Tissue<float> colony(480, 480, blobs, 4, { 20 }, { 120 });
    EXPECT_EQ(F1(colony.truth, Fluorescent(colony)), 1) << radius;
  }
}

TEST(CpuRealFaults, ShadingAndBubblesAreNoLargeNucleiThatHideTheOthers)
{
  const Tissue<float> sparse(512, 512, Scattered(512, 512, 100, 9, 25, 1), 3, { 50 }, { 150 });
  const auto          distance = [](int64_t x, int64_t y) { return static_cast<float>(std::hypot(x - 250, y - 260)); };
  const auto          shaded = [&](float value, int64_t x, int64_t y) {
    return value * (1 - distance(x, y) * distance(x, y) / 6e5F);
  };
  const auto bubble = [&](float value, int64_t x, int64_t y) { return value + (distance(x, y) < 150 ? 10.0F : 0); };
  EXPECT_EQ(F1(sparse.truth, Fluorescent(Changed(sparse, shaded))), 1);
  EXPECT_EQ(F1(sparse.truth, Fluorescent(Changed(sparse, bubble))), 1);
  EXPECT_EQ(Fluorescent(Changed({ 512, 512, {}, 3, { 50 }, { 50 } }, shaded)), Labels(sparse.truth.size()));
}

TEST(CpuRealFaults, ANucleusIsNeitherItsCellsBodyNorItsChromatin)
{
  const auto sum = [](const Tissue<float> & one, const Tissue<float> & other) {
    return Changed(one, [&](float value, int64_t x, int64_t y) { return value + other.pixels[y * one.width + x]; });
  };
  const Tissue<float> nuclei(210, 140, Scattered(210, 140, 70, 8, 0, 1), 3, { 100 }, { 220 });
  const Tissue<float> bodies(210, 140, Scattered(210, 140, 70, 26, 0, 1), 0, { 0 }, { 35 });
  EXPECT_EQ(F1(nuclei.truth, Fluorescent(sum(nuclei, bodies))), 1);

  const Tissue<float> large(640, 320, Scattered(640, 320, 320, 125, 5, 1), 5, { 10 }, { 90 });
  const Tissue<float> spots(640, 320, Scattered(640, 320, 45, 9, 12, 1), 0, { 0 }, { 70 });
  const auto within = [&](float value, int64_t x, int64_t y) { return large.truth[y * 640 + x] != 0 ? value : 0; };
  EXPECT_EQ(F1(large.truth, Fluorescent(sum(large, Changed(spots, within)))), 1);
}

TEST(CpuRealFaults, SmoothedNoiseHasNoNuclei)
{
  const Tissue<float> noise(300, 300, {}, 30, { 100 }, { 100 });
  for (const int64_t window : { 2, 3, 5 })
  {
    const auto smoothed = [&](float, int64_t x, int64_t y) {
      float sum = 0;
      for (int64_t i = 0; i < window * window; ++i)
      {
        sum += noise.pixels[(y + i / window) % 300 * 300 + (x + i % window) % 300];
      }
      return sum;
    };
    EXPECT_EQ(Fluorescent(Changed(noise, smoothed)), Labels(90000)) << window;
  }
}

CUDASEG_BACKEND_SUITE(NucleusStains);

/** Beer and Lambert's law for one colour, where a share `cover` of a pixel has 0.2 of haematoxylin and this much DAB.
 */
double
Transmittance(size_t colour, double dab, double cover)
{
  const double density =
    0.2 * std::array{ 0.651, 0.701, 0.290 }[colour] + dab * std::array{ 0.269, 0.568, 0.778 }[colour];
  return std::pow(10, -density * cover);
}

TYPED_TEST(NucleusStains, BrownAndPaleBlueNucleiAreFoundAndToldApart)
{
  const std::array dabs{ 0.0, 0.1, 0.3, 0.8 };
  Tissue<float>    tissue(96, 28, Scattered(96, 28, 24, 8, 1, 1), 0, { 0, 0, 0 }, { 100, 100, 100 });
  for (size_t i = 0; i < tissue.pixels.size(); ++i)
  {
    tissue.pixels[i] = static_cast<float>(255 * Transmittance(i % 3, dabs[i / 3 % 96 / 24], tissue.pixels[i] / 100));
  }
  Search         search(On(TypeParam::value), tissue);
  NucleusOptions options = At(0.5, Stain::HDab);
  EXPECT_EQ(F1(tissue.truth, search.Run(options), 0.7), 1);
  for (const Nucleus & nucleus : search.All())
  {
    const double dab = dabs[static_cast<size_t>(nucleus.centre[0]) / 24];
    EXPECT_NEAR(nucleus.dab, dab, 0.02 + 0.18 * dab);
    EXPECT_EQ(nucleus.isPositive, dab > 0.2);
  }
  options.dabThreshold = 0.5;
  search.Run(options);
  const auto found = search.All();
  EXPECT_EQ(std::count_if(found.begin(), found.end(), std::mem_fn(&Nucleus::isPositive)), 1);
}

TYPED_TEST(NucleusStains, TheCastOfALampIsNotDab)
{
  // Four nuclei as above lie under each of a white, a grey, a yellow and a blue lamp, side by side in one image.
  const std::array<std::array<double, 3>, 4> lamps{
    { { 255, 255, 255 }, { 165, 165, 165 }, { 235, 215, 170 }, { 180, 210, 250 } }
  };
  const std::array  dabs{ 0.0, 0.1, 0.3, 0.8 };
  std::vector<Blob> blobs;
  for (int lamp = 0; lamp < 4; ++lamp)
  {
    for (Blob blob : Scattered(96, 28, 24, 8, 1, 1))
    {
      blob.x += 192 * lamp + 48;
      blobs.push_back(blob);
    }
  }
  const auto    dabAt = [&](size_t x) { return dabs[(x + 48) / 24 % 4]; };
  Tissue<float> tissue(768, 28, blobs, 0, { 0, 0, 0 }, { 100, 100, 100 });
  for (size_t i = 0; i < tissue.pixels.size(); ++i)
  {
    const size_t x = i / 3 % 768;
    tissue.pixels[i] =
      static_cast<float>(lamps[x / 192][i % 3] * Transmittance(i % 3, dabAt(x), tissue.pixels[i] / 100));
  }
  Search search(On(TypeParam::value), tissue);
  EXPECT_EQ(F1(tissue.truth, search.Run(At(0.5, Stain::HDab))), 1);
  for (const Nucleus & nucleus : search.All())
  {
    const double dab = dabAt(static_cast<size_t>(nucleus.centre[0]));
    EXPECT_NEAR(nucleus.dab, dab, 0.02 + 0.25 * dab) << nucleus.centre[0];
    EXPECT_EQ(nucleus.isPositive, dab > 0.2) << nucleus.centre[0];
  }
}

TEST(CpuNucleusStains, ABrownNucleusInBrownCytoplasmIsPositive)
{
  // The cytoplasm has 0.7 of DAB, and the nuclei have 0.1 more, and 0.5 of haematoxylin.
  const Tissue<float> tissue(96, 96, Scattered(96, 96, 24, 8, 1, 1), 1, { 165, 102, 73 }, { 73, 40, 44 });
  Search              search(On(Backend::Cpu), tissue);
  EXPECT_EQ(F1(tissue.truth, search.Run(At(0.5, Stain::HDab))), 1);
  for (const Nucleus & nucleus : search.All())
  {
    EXPECT_TRUE(nucleus.isPositive);
  }
}

TEST(CpuNucleusStains, DeepColoursThatDoNotFillTheirRangeAreNotBrown)
{
  const Tissue<float> blue(96, 96, Scattered(96, 96, 24, 8, 1, 1), 3, { 245, 245, 245 }, { 150, 160, 205 });
  for (const float scale : { 7.0F, 80.0F, 128.0F, 144.0F, 160.0F })
  {
    Search search(On(Backend::Cpu), Changed(blue, [&](float value, int64_t, int64_t) { return scale * value; }));
    EXPECT_EQ(F1(blue.truth, search.Run(At(0.5, Stain::HDab))), 1) << scale;
    EXPECT_NEAR(search.All().at(0).dab, 0, 0.04) << scale;
  }
}

TEST(CpuNucleusStains, GlintsAndFillsDoNotMoveTheWhiteOfDeepColours)
{
  const Tissue<float> blue(300, 96, Scattered(200, 96, 24, 8, 1, 1), 3, { 245, 245, 245 }, { 150, 160, 205 });
  const auto          isGlint = [](int64_t x, int64_t y) { return x < 4 && y < 4; };
  const auto          isFill = [](int64_t x, int64_t) { return x > 230; };
  for (const auto & [scale, top] : { std::pair{ 45.0F, 16383.0F }, { 150.0F, 65535.0F }, { 12.0F, 65535.0F } })
  {
    for (const auto isWhite : { +isGlint, +isFill })
    {
      const auto spoilt = [=, scale = scale, top = top](float value, int64_t x, int64_t y) {
        return isWhite(x, y) ? top : scale * value;
      };
      Search search(On(Backend::Cpu), Changed(blue, spoilt));
      EXPECT_EQ(F1(blue.truth, search.Run(At(0.5, Stain::HDab))), 1) << scale;
      EXPECT_NEAR(search.All().at(0).dab, 0, 0.04) << scale;
    }
  }
}

TEST(CpuNucleusStains, APaleCounterstainIsNotTakenForGlass)
{
  const auto isGlass = [](uint8_t darkest) {
    const auto read = [&](int, const Box &) {
      return std::vector<uint8_t>{ 246, 246, 246, 255, darkest, darkest, 240, 255 };
    };
    return GlassTest({ { 1, 4096, 256 }, { 16, 256, 256 } }, 0.25, read)({});
  };
  EXPECT_TRUE(isGlass(240));
  EXPECT_FALSE(isGlass(223));
}

TEST(CpuNucleusStains, AnImageOfAnotherStainIsRefusedWithTheRemedy)
{
  const std::vector<Blob> blobs = Scattered(150, 150, 25, 8, 2, 1);
  const auto              refuses = [](const char * text, const Tissue<> & tissue, Stain stain) {
    return Fails(ErrorKind::InvalidInput, text, [&] { Search(On(Backend::Cpu), tissue).Run(At(0.5, stain)); });
  };
  EXPECT_TRUE(
    refuses("choose the stain fluorescence", { 150, 150, blobs, 4, { 9, 14, 6 }, { 30, 90, 220 } }, Stain::HE));
  EXPECT_TRUE(
    refuses("choose the stain fluorescence", { 150, 150, blobs, 0, { 0, 0, 0 }, { 0, 0, 200 } }, Stain::HDab));
  EXPECT_TRUE(refuses("dark ground", { 150, 150, blobs, 4, { 40, 70, 40 }, { 60, 120, 220 } }, Stain::HE));
  EXPECT_TRUE(refuses("bright ground", { 150, 150, blobs }, Stain::Fluorescence));
  EXPECT_TRUE(refuses("eosin", { 150, 150, blobs }, Stain::HDab));

  // Noisy glass does not use up the sample, wherever a small biopsy lies on it.
  const Tissue<> slide(1400, 1400, {}, 2, { 243, 243, 243 });
  const Tissue<> biopsy(150, 150, blobs);
  for (const int64_t corner : { 200, 700, 1100 })
  {
    Tissue<> placed = slide;
    for (int64_t y = 0; y < 150; ++y)
    {
      std::copy_n(&biopsy.pixels[y * 150 * 3], 150 * 3, &placed.pixels[((corner + y) * 1400 + corner) * 3]);
    }
    EXPECT_TRUE(refuses("eosin", placed, Stain::HDab)) << corner;
  }
  // Blue nuclei in a confluent red cytoplasm leave no dark ground.
  EXPECT_TRUE(
    refuses("choose the stain fluorescence", { 150, 150, blobs, 4, { 150, 70, 20 }, { 30, 40, 220 } }, Stain::HE));

  // Black where the scanner stopped is no dark ground.
  const Tissue<float> edge(600, 100, Scattered(150, 100, 25, 8, 2, 1));
  const auto          unscanned = [](float value, int64_t x, int64_t) { return x < 170 ? value : 0; };
  EXPECT_EQ(F1(edge.truth, Search(On(Backend::Cpu), Changed(edge, unscanned)).Run(At(0.5))), 1);
}
} // namespace
} // namespace cudaseg::test
