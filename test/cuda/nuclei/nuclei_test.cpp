// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/runtime/memory.h"
#include "finding.h"
#include "support/sequential_birth_death.h"

namespace cudaseg::test
{
namespace
{
constexpr double Pi = 3.14159265358979323846;

CUDASEG_BACKEND_SUITE(BirthDeath);

TYPED_TEST(BirthDeath, MeasuresEachNucleusInMicrometres)
{
  const std::vector<Blob> blobs{
    { 90.3, 30.6, 18, 10, 0.5 }, { 32, 41.5, 12, 12 }, { 70.8, 85, 20, 9, 2.4 }, { 2, 100, 14, 14 }
  };
  Search       search(On(TypeParam::value), Tissue(130, 125, blobs));
  const Labels labels = search.Run(At(0.25));
  const auto   found = search.All();
  ASSERT_EQ(found.size(), 4);
  for (size_t i = 0; i < 3; ++i)
  {
    EXPECT_EQ(found[i].label, i + 1);
    EXPECT_NEAR(found[i].centre[0], blobs[i].x, 1);
    EXPECT_NEAR(found[i].centre[1], blobs[i].y, 1);
    EXPECT_NEAR(found[i].majorRadius, blobs[i].major / 4, 0.4);
    EXPECT_NEAR(found[i].minorRadius, blobs[i].minor / 4, 0.4);
    EXPECT_NEAR(found[i].area / (Pi * blobs[i].major * blobs[i].minor / 16), 1, 0.1);
    EXPECT_EQ(found[i].pixels, std::count(labels.begin(), labels.end(), i + 1));
    EXPECT_GT(found[i].score, 0.3);
    EXPECT_NEAR(found[i].stain, 0.85, 0.15);
    EXPECT_FALSE(found[i].isCut);
  }
  EXPECT_NEAR(found[0].angle, 0.5, 0.12);
  EXPECT_NEAR(found[2].angle, 2.4, 0.12);
  EXPECT_TRUE(found[3].isCut);

  const SizeSpread spread = search.nuclei.Spread();
  std::array       areas{ found[0].area, found[1].area, found[2].area };
  std::sort(areas.begin(), areas.end());
  const double mean = (areas[0] + areas[1] + areas[2]) / 3;
  EXPECT_EQ(spread.count, 3);
  EXPECT_DOUBLE_EQ(spread.meanArea, mean);
  EXPECT_NEAR(spread.areaDeviation, std::hypot(areas[0] - mean, areas[1] - mean, areas[2] - mean) / std::sqrt(3), 1e-9);
  for (const auto & [percentile, rank] : { std::pair(0, 0), { 1, 0 }, { 2, 1 }, { 3, 2 }, { 4, 2 } })
  {
    EXPECT_DOUBLE_EQ(spread.diameters[percentile], 2 * std::sqrt(areas[rank] / Pi));
  }
}

TYPED_TEST(BirthDeath, FindsNothingWhereThereIsNothing)
{
  const std::vector<double> white{ 255, 255, 255 };
  const std::vector<Blob>   holes = Scattered(90, 90, 22, 9, 1, 1);
  const Tissue<>            colour[] = { { 90, 90, {}, 0, white },
                                         { 90, 90, {}, 25, { 235, 235, 235 } },
                                         { 90, 90, {}, 0, { 0, 0, 0 } },
                                         { 90, 90, holes, 4, Pink, white },
                                         { 90, 90, holes, 4, { 210, 120, 170 }, white },
                                         { 90, 90, holes, 0, { 232, 175, 208, 0 }, { 80, 50, 135, 0 } } };
  for (const Tissue<> & tissue : colour)
  {
    for (const NucleusEnergy energy : { NucleusEnergy::Combined, NucleusEnergy::Border })
    {
      EXPECT_EQ(Search(On(TypeParam::value), tissue).Run({ Stain::HE, energy, { 0.5, 0.5 } }), Labels(8100))
        << &tissue - colour << energy;
    }
  }
  for (const double noise : { 0, 1, 20 })
  {
    EXPECT_EQ(Search(On(TypeParam::value), Tissue(60, 60, {}, noise, { 30 }, { 30 })).Run({ Stain::Fluorescence }),
              Labels(3600))
      << noise;
  }
}

TYPED_TEST(BirthDeath, TakesImagesOfAnySize)
{
  for (const auto & [width, height] : { std::pair(0, 0), { 0, 5 }, { 1, 1 }, { 1, 40 }, { 37, 2 }, { 9, 9 } })
  {
    for (const double pixelSize : { 0.02, 0.37, 4.0 })
    {
      Search colour(On(TypeParam::value), Tissue(width, height, { { 4, 4, 3, 3 } }));
      EXPECT_EQ(colour.Run(At(pixelSize)).size(), width * height);
    }
    Search grey(On(TypeParam::value), Tissue(width, height, { { 4, 4, 3, 3 } }, 2, { 10 }, { 200 }));
    EXPECT_EQ(grey.Run({ Stain::Fluorescence }).size(), width * height);
  }
}

bool
IsInside(const Nucleus & nucleus, double x, double y)
{
  bool isInside = false;
  auto from = nucleus.outline.back();
  for (const auto & to : nucleus.outline)
  {
    isInside ^= (from[1] > y) != (to[1] > y) && x < from[0] + (to[0] - from[0]) * (y - from[1]) / (to[1] - from[1]);
    from = to;
  }
  return isInside;
}

/** The least share of the outline, about the centre, that has the point inside. */
double
RemotenessIn(const Nucleus & nucleus, double x, double y)
{
  double low = 0;
  double high = 2;
  for (int halving = 0; halving < 24; ++halving)
  {
    const double share = (low + high) / 2;
    (IsInside(nucleus,
              nucleus.centre[0] + (x - nucleus.centre[0]) / share,
              nucleus.centre[1] + (y - nucleus.centre[1]) / share)
       ? high
       : low) = share;
  }
  return high;
}

TYPED_TEST(BirthDeath, LabelsFollowTheOutlinesTheOverlapRuleAndTheMask)
{
  Tissue tissue(70, 50, { { 11, 13, 10, 10 }, { 27, 16, 10, 10 }, { 34, 39, 10, 10 }, { 50, 34, 10, 10 } });
  tissue.mask.resize(3500);
  for (int i = 0; i < 3500; ++i)
  {
    tissue.mask[i] = i % 70 < 55 && i % 97 != 0 ? 1 : 0;
  }
  Search       search(On(TypeParam::value), tissue);
  const Labels labels = search.Run({ Stain::HE, NucleusEnergy::Combined, { 0.45, 0.55 }, 0, 0, 0.9 });
  const auto   found = search.All();
  int          contested = 0;
  for (int y = 0; y < 50; ++y)
  {
    for (int x = 0; x < 70; ++x)
    {
      std::vector<std::pair<double, uint64_t>> claims{ { 1, 0 }, { 9, 0 } };
      for (const Nucleus & nucleus : found)
      {
        claims.emplace_back(RemotenessIn(nucleus, x + 0.5, y + 0.5), nucleus.label);
      }
      std::sort(claims.begin(), claims.end());
      contested += claims[1].first < 1 ? 1 : 0;
      if (claims[1].first - claims[0].first > 1e-4)
      {
        ASSERT_EQ(labels[y * 70 + x], tissue.mask[y * 70 + x] != 0 ? claims[0].second : 0) << x << ", " << y;
      }
    }
  }
  EXPECT_GT(contested, 5);
  for (const Nucleus & nucleus : found)
  {
    EXPECT_EQ(nucleus.pixels, std::count(labels.begin(), labels.end(), nucleus.label));
  }

  const auto part = search.template Painted<uint64_t>({ 11, 17, 40, 9 });
  for (int i = 0; i < 360; ++i)
  {
    ASSERT_EQ(part[i], labels[(17 + i / 40) * 70 + 11 + i % 40]);
  }
  EXPECT_TRUE(
    std::equal(labels.begin(), labels.end(), search.template Painted<uint16_t>(search.source.Whole()).begin()));
}

TYPED_TEST(BirthDeath, EveryTypeAndEveryKindOfAbsenceGiveTheSameLabels)
{
  const std::vector<Blob> blobs = Scattered(60, 40, 20, 7, 1, 3);
  const auto              isAbsent = [](size_t i) { return i % 60 > 47; };
  Tissue                  masked(60, 40, blobs);
  Tissue                  clear(60, 40, {}, 0, { 0, 0, 0, 0 }, { 0, 0, 0, 0 });
  for (size_t i = 0; i < 2400; ++i)
  {
    masked.mask.push_back(isAbsent(i) ? 0 : 1);
    std::copy_n(&masked.pixels[3 * i], 3, &clear.pixels[4 * i]);
    clear.pixels[4 * i + 3] = isAbsent(i) ? 0 : 200;
  }
  const Labels expected = Search(On(Backend::Cpu), masked).Run(At(0.4));
  EXPECT_GE(*std::max_element(expected.begin(), expected.end()), 4);
  EXPECT_TRUE(SameBytes(Search(On(TypeParam::value), clear).Run(At(0.4)), expected));
  ForEachType(PixelTypes{}, [&](auto zero) {
    Tissue<decltype(zero)> tissue(60, 40, blobs);
    tissue.mask = masked.mask;
    if constexpr (std::is_floating_point_v<decltype(zero)>)
    {
      tissue.mask.clear();
      for (size_t i = 0; i < 2400; ++i)
      {
        tissue.pixels[3 * i + i % 3] += isAbsent(i) ? (i % 2 != 0 ? NAN : INFINITY) : 0;
      }
    }
    EXPECT_TRUE(SameBytes(Search(On(TypeParam::value), tissue).Run(At(0.4)), expected));
  });
}

TYPED_TEST(BirthDeath, GivesTheSameBytesAsOneThreadInEveryMode)
{
  Tissue colour = Crowd(64, 48, 4);
  Tissue guided = colour;
  std::transform(guided.truth.begin(), guided.truth.end(), std::back_inserter(guided.probability), [](uint32_t label) {
    return label % 2 != 0 ? 0.9F : 0.1F;
  });
  const Tissue                                      grey(40, 40, Scattered(40, 40, 13, 5, 2, 5), 10, { 20 }, { 150 });
  const std::pair<const Tissue<> *, NucleusOptions> cases[] = {
    { &colour, At(0.41) },
    { &colour, { Stain::HE, NucleusEnergy::Border, { 0.6, 0.6 }, 1.5, 6, 0.7, 99 } },
    { &guided, At(0.5) },
    { &grey, { Stain::Fluorescence } }
  };
  for (const auto & one : cases)
  {
    Search       first(On(Backend::Cpu, 1), *one.first);
    const Labels expected = first.Run(one.second);
    EXPECT_GT(first.nuclei.Count(), 4);
    const auto check = [&](const ContextOptions & where) {
      Search search(where, *one.first);
      search.source.largestRead = 300 * where.threads;
      EXPECT_TRUE(SameBytes(search.Run(one.second), expected));
      EXPECT_TRUE(SameBytes(search.Numbers(), first.Numbers()));
    };
    TypeParam::value == Backend::Cpu ? ForEachCpuSetUp(check) : check(On(Backend::Cuda));
  }
}

TEST(CpuBirthDeath, TheSameTissueIsFoundAtAnyResolutionAndDepth)
{
  for (const double zoom : { 0.6, 1.0, 2.0, 3.7 })
  {
    const auto     side = static_cast<int64_t>(150 * zoom);
    const Tissue<> tissue(side, side, Scattered(side, side, side / 6, 8 * zoom, zoom, 6));
    EXPECT_EQ(F1(tissue.truth, Search(On(Backend::Cpu), tissue).Run(At(0.5 / zoom)), 0.7), 1) << zoom;
  }
  for (const float scale : { 1 / 255.0F, 16.0F, 257.0F })
  {
    Tissue<float> tissue(150, 150, Scattered(150, 150, 25, 8, 1, 6));
    std::for_each(tissue.pixels.begin(), tissue.pixels.end(), [&](float & value) { value *= scale; });
    EXPECT_EQ(F1(tissue.truth, Search(On(Backend::Cpu), tissue).Run(At(0.5)), 0.7), 1) << scale;
  }
}

TEST(CpuBirthDeath, FluorescenceFindsItsOwnScaleAndRange)
{
  for (const auto & [radius, scale] : { std::pair(4, 1.0F), { 9, 1e-6F }, { 25, 250.0F }, { 60, 1.0F } })
  {
    Tissue<float> tissue(
      15 * radius, 12 * radius, Scattered(15 * radius, 12 * radius, 3 * radius, radius, 1, 7), 12, { 40 }, { 120 });
    std::for_each(
      tissue.pixels.begin(), tissue.pixels.end(), [scale = scale](float & value) { value = (value - 100) * scale; });
    EXPECT_EQ(F1(tissue.truth, Search(On(Backend::Cpu), tissue).Run({ Stain::Fluorescence }), 0.7), 1) << radius;
  }
}

/** Checks that an image of `T` with the values `plain * scale + offset` has the nuclei of `plain`. */
template <typename T>
void
ExpectSameFluorescence(Backend backend, double scale, double offset)
{
  SCOPED_TRACE(testing::Message() << "scale " << scale << ", offset " << offset);
  const std::vector<Blob> blobs = Scattered(48, 32, 16, 5, 1, 5);
  Tissue<T>               plain(48, 32, blobs, 10, { 20 }, { 150 });
  plain.mask.assign(plain.pixels.size(), 1);
  std::fill_n(plain.mask.begin(), 48 * 6, 0); // Nuclei beside absent pixels have their pixels read again when painted.
  Tissue<T> changed = plain;
  std::for_each(changed.pixels.begin(), changed.pixels.end(), [&](T & v) { v = static_cast<T>(v * scale + offset); });
  Search       expected(On(Backend::Cpu), plain);
  Search       search(On(backend), changed);
  const Labels labels = expected.Run({ Stain::Fluorescence });
  ASSERT_EQ(expected.nuclei.Count(), blobs.size());
  // A power of two changes no digit. With an offset, sums are rounded differently.
  EXPECT_EQ(F1(labels, search.Run({ Stain::Fluorescence }), offset == 0 ? 0.999 : 0.9), 1);
  ASSERT_EQ(search.nuclei.Count(), blobs.size());
  for (size_t i = 0; i < blobs.size(); ++i)
  {
    EXPECT_NEAR(search.All()[i].stain, expected.All()[i].stain * scale + offset, offset == 0 ? 0 : 3 * scale);
  }
}

TYPED_TEST(BirthDeath, FluorescenceHasTheSameNucleiAtAnyMagnitudeAndOffset)
{
  ExpectSameFluorescence<int32_t>(TypeParam::value, 1, -0x1p30);
  ExpectSameFluorescence<float>(TypeParam::value, 0x1p110, 0);
  ExpectSameFluorescence<double>(TypeParam::value, 0x1p-900, 0x1p-860);
}

TEST(CpuBirthDeath, FluorescenceReachesTheEndsOfEveryType)
{
  ExpectSameFluorescence<uint32_t>(Backend::Cpu, 1, 0x1p32 - 256);
  ExpectSameFluorescence<float>(Backend::Cpu, 1, 0x1p22);
  ExpectSameFluorescence<float>(Backend::Cpu, 0x1p-140, 0);
  ExpectSameFluorescence<double>(Backend::Cpu, 0x1p1015, 0);
  ExpectSameFluorescence<double>(Backend::Cpu, 0x1p-1060, 0);
}

TEST(CpuBirthDeath, AHugeFillValueIsAbsentEvenIfMostPixelsHaveIt)
{
  Tissue<float> filled(150, 40, Scattered(60, 40, 20, 6, 1, 5), 10, { 20 }, { 150 });
  for (size_t i = 0; i < filled.pixels.size(); ++i)
  {
    filled.pixels[i] = i % 150 < 60 ? filled.pixels[i] : 1e36F;
  }
  EXPECT_EQ(F1(filled.truth, Search(On(Backend::Cpu), filled).Run({ Stain::Fluorescence }), 0.7), 1);
}

TEST(CpuBirthDeath, TheRoundingOfAFlatImageIsNoNucleus)
{
  Tissue<float> flat(60, 40, Scattered(60, 40, 20, 6, 1, 5), 0, { 0 }, { 1 });
  std::for_each(flat.pixels.begin(), flat.pixels.end(), [](float & value) { value = 1000 + value * 0x1p-14F; });
  EXPECT_EQ(Search(On(Backend::Cpu), flat).Run({ Stain::Fluorescence }), Labels(flat.pixels.size()));
}

/** Paints columns from `left` on, in the first `rows` rows, and returns the labels that are found elsewhere. */
Labels
FoundBeside(Tissue<float>              tissue,
            int64_t                    left,
            int64_t                    rows,
            const std::vector<float> & paint,
            const NucleusOptions &     options)
{
  const auto isPainted = [&](int64_t i) { return i % tissue.width >= left && i / tissue.width < rows; };
  for (int64_t i = 0; i < tissue.width * tissue.height; ++i)
  {
    std::copy_n(paint.begin(), isPainted(i) ? tissue.bands : 0, &tissue.pixels[i * tissue.bands]);
  }
  Labels labels = Search(On(Backend::Cpu), tissue).Run(options);
  for (int64_t i = 0; i < tissue.width * tissue.height; ++i)
  {
    labels[i] = i % tissue.width >= left - 10 ? 0 : labels[i];
  }
  return labels;
}

TEST(CpuBirthDeath, InkAndBrightSpecksDoNotHideTheNuclei)
{
  const std::vector<Blob> blobs = Scattered(200, 256, 25, 8, 2, 1);
  const Tissue<float>     faint(256, 256, blobs, 4, Pink, { 150, 115, 175 });
  for (const auto & ink : { std::vector<float>{ 15, 15, 20 }, { 20, 60, 140 } })
  {
    EXPECT_EQ(F1(faint.truth, FoundBeside(faint, 230, 256, ink, At(0.5))), 1);
  }
  const Tissue<float> dim(256, 256, blobs, 4, { 20 }, { 90 });
  EXPECT_EQ(F1(dim.truth, FoundBeside(dim, 230, 26, { 3000 }, { Stain::Fluorescence })), 1);
}

TEST(CpuBirthDeath, ClippedNoiseHasNoNuclei)
{
  const Tissue clipped(200, 200, {}, 20, { 0 }, { 0 });
  EXPECT_EQ(Search(On(Backend::Cpu), clipped).Run({ Stain::Fluorescence }), Labels(40000));
}

TEST(CpuBirthDeath, ALooseBoundDoesNotMoveTheOther)
{
  const Tissue tissue(150, 150, Scattered(150, 150, 50, 15, 2, 1));
  EXPECT_EQ(
    F1(tissue.truth, Search(On(Backend::Cpu), tissue).Run({ Stain::HE, NucleusEnergy::Combined, { 0.5, 0.5 }, 0.3 })),
    1);
}

TEST(CpuBirthDeath, ANucleusThatAMaskHalvesIsCut)
{
  for (int edge = 58; edge < 66; ++edge)
  {
    Tissue tissue(90, 40, { { 20, 20, 9, 9 }, { 60, 20, 11, 11 } });
    for (int i = 0; i < 3600; ++i)
    {
      tissue.mask.push_back(i % 90 < edge ? 1 : 0);
    }
    Search search(On(Backend::Cpu), tissue);
    search.Run(At(0.5));
    ASSERT_EQ(search.nuclei.Count(), 2U);
    for (const Nucleus & nucleus : search.All())
    {
      EXPECT_EQ(nucleus.isCut, nucleus.centre[0] > 40) << edge;
    }
  }
}

TEST(CpuBirthDeath, ThePapersEnergyAndThePapersAlgorithmFindPlainNuclei)
{
  const Tissue tissue(160, 160, Scattered(160, 160, 40, 13, 3, 8));
  EXPECT_EQ(
    F1(tissue.truth, Search(On(Backend::Cpu), tissue).Run({ Stain::HE, NucleusEnergy::Border, { 0.25, 0.25 } })), 1);
  EXPECT_EQ(F1(tissue.truth, OriginalBirthDeath(DarknessOf(tissue.pixels), 160, 6, 20).Run(1)), 1);
}

TEST(CpuBirthDeath, ParallelDeathIsAsGoodAsSequentialDeath)
{
  const Tissue tissue = Crowd(200, 200, 9);
  Search       search(On(Backend::Cpu), tissue);
  double       parallel = 0;
  double       sequential = 0;
  for (NucleusOptions options = At(0.5); options.seed < 10; ++options.seed)
  {
    parallel += F1(tissue.truth, search.Run(options)) / 10;
    search.nuclei = FindWithSequentialDeath(search.context, search.source, options);
    sequential += F1(tissue.truth, search.Painted(search.source.Whole())) / 10;
  }
  EXPECT_GT(sequential, 0.7);
  EXPECT_NEAR(parallel, sequential, 0.015);
}

TEST(CpuBirthDeath, AProbabilityMapStandsInForTheStain)
{
  Tissue       tissue(120, 120, Scattered(120, 120, 40, 8, 1, 1));
  const Tissue other(120, 120, Scattered(120, 120, 24, 7, 2, 2));
  std::transform(other.truth.begin(), other.truth.end(), std::back_inserter(tissue.probability), [](uint32_t label) {
    return label != 0 ? 1.0F : NAN;
  });
  EXPECT_EQ(F1(other.truth, Search(On(Backend::Cpu), tissue).Run(At(0.5)), 0.8), 1);
}

TEST(CpuBirthDeath, OptionsDoWhatTheySay)
{
  Search crowd(On(Backend::Cpu), Tissue(200, 200, Scattered(200, 200, 20, 6, 3, 1), 40, Pink, { 195, 145, 190 }));
  NucleusOptions options = At(0.5);
  const Labels   usual = crowd.Run(options);
  options.seed = uint64_t{ 1 } << 40;
  EXPECT_GT(F1(usual, crowd.Run(options)), 0.95);
  Search plain(On(Backend::Cpu), Crowd(64, 48, 1));
  EXPECT_NE(plain.Run({ Stain::HE, NucleusEnergy::Border, { 0.5, 0.5 }, 0, 0, 0.5, options.seed }),
            plain.Run({ Stain::HE, NucleusEnergy::Border, { 0.5, 0.5 } }));
  uint64_t before = 0;
  for (const double sensitivity : { 0.1, 0.5, 1.0 })
  {
    options.sensitivity = sensitivity;
    crowd.Run(options);
    EXPECT_GT(crowd.nuclei.Count() + 1, before);
    before = crowd.nuclei.Count() + 1;
  }

  const Tissue sizes(220, 110, { { 30, 30, 5, 5 }, { 140, 55, 36, 32 } });
  Search       search(On(Backend::Cpu), sizes);
  for (const auto & [least, greatest, kept] : { std::tuple(0.0, 5.0, 30.0), { 10.0, 25.0, 140.0 } })
  {
    search.Run({ Stain::HE, NucleusEnergy::Combined, { 0.5, 0.5 }, least, greatest });
    const auto found = search.All();
    EXPECT_TRUE(std::any_of(
      found.begin(), found.end(), [kept = kept](const Nucleus & n) { return std::abs(n.centre[0] - kept) < 2; }));
    for (const Nucleus & nucleus : found)
    {
      EXPECT_GE(nucleus.minorRadius, least - 1e-6);
      EXPECT_LE(nucleus.majorRadius, greatest + 1e-6);
    }
  }
}

TEST(CpuBirthDeath, RefusalsNameTheirCause)
{
  const auto refuses =
    [](const char * text, const NucleusOptions & options, const NucleusSource & source = { 9, 9, 3 }) {
      return Fails(ErrorKind::InvalidInput, text, [&] { CheckNuclei(options, source); });
    };
  constexpr auto Usual = NucleusEnergy::Combined;
  EXPECT_TRUE(refuses("needs the pixel size", {}));
  EXPECT_TRUE(refuses("radii need the pixel size", { Stain::Fluorescence, Usual, {}, 2 }));
  EXPECT_TRUE(refuses("implausible", At(352)));
  EXPECT_TRUE(refuses("implausible", At(NAN)));
  EXPECT_TRUE(refuses("square", { Stain::HE, Usual, { 0.2, 0.5 } }));
  EXPECT_TRUE(refuses("has 1 band;", At(0.5), { 9, 9, 2, true }));
  EXPECT_TRUE(refuses("too large", At(0.5), { 2'000'000, 9, 3 }));
  EXPECT_TRUE(refuses("times the least", { Stain::HE, Usual, { 1, 1 }, 5, 4 }));
  EXPECT_TRUE(refuses("not negative", { Stain::HE, Usual, { 1, 1 }, -1 }));
  EXPECT_TRUE(refuses("check the unit", { Stain::HE, Usual, { 1, 1 }, 500, 5000 }));
  EXPECT_TRUE(refuses("give the least radius too", { Stain::HE, Usual, { 1, 1 }, 0, 15 }));
  EXPECT_TRUE(refuses("sensitivity", { Stain::HE, Usual, { 1, 1 }, 0, 0, NAN }));
  EXPECT_THROW(LargestReadWithin(1000, { 900, 900, 3 }, At(0.5), 3), BudgetError);

  Search search(On(Backend::Cpu), Tissue(40, 40, { { 20, 20, 8, 8 } }));
  search.Run(At(0.5));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "no nucleus 2", [&] { search.nuclei.Read(1, 2); }));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "no nucleus 0", [&] { search.nuclei.Read(0, 1); }));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "not within", [&] { search.Painted({ 30, 0, 20, 5 }); }));
}
} // namespace
} // namespace cudaseg::test
