// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/runtime/memory.h"
#include "video.h"

#include <set>

namespace cudaseg::test
{
namespace
{
CUDASEG_BACKEND_SUITE(Tracking);

const Labels First{ 2, 3, 4, 1 };

TYPED_TEST(Tracking, LabelsOutlastTheRasterOrderInValuesAndInDepth)
{
  for (const bool isDepth : { false, true })
  {
    Video video(TypeParam::value);
    Scene scene = ThreeCards();
    video.isDepth = isDepth;
    video.options.measure = true;
    for (uint64_t frame = 0; frame < 4; ++frame)
    {
      EXPECT_EQ(video.Show(scene), First) << frame;
      EXPECT_EQ(video.tracker.Tracked().at(1).age, frame);
      const RegionTable & table = video.tracker.Regions();
      EXPECT_EQ(table.Area(2), std::count(video.labels.begin(), video.labels.end(), 2));
      EXPECT_NEAR(isDepth ? 100 * table.MeanDepth(2) : table.Mean(2, 0), 160, 1e-6);
      scene.cards[0].top += 5;
      scene.cards[1].top -= 3;
    }
  }
}

TYPED_TEST(Tracking, AFastPanDoesNotConfuseCardsThatLookAlike)
{
  // After the pan each of the like cards lies just where its neighbour did.
  const Scene  scene{ { 160, 96 },
                      100,
                      { { 8, 8, 14, 14, 200 },
                        { 38, 8, 14, 14, 200 },
                        { 68, 8, 14, 14, 200 },
                        { 10, 40, 40, 44, 30 },
                        { 60, 50, 50, 30, 160 } } };
  Video        video(TypeParam::value);
  const Labels before = video.Show(scene);
  EXPECT_EQ(before, (Labels{ 2, 3, 4, 5, 6, 1 }));
  EXPECT_EQ(video.Show(scene.Moved(30, 0)), before);
  EXPECT_EQ(video.Show(scene.Moved(2, 6)), before);
}

TYPED_TEST(Tracking, AThingThatJumpsIsKnownByItsLookAndOneThatReplacesItIsNew)
{
  Video video(TypeParam::value);
  Scene scene = ThreeCards();
  video.Show(scene);
  scene.cards[1].left += 28;
  scene.cards[1].top += 24;
  EXPECT_EQ(video.Show(scene), First);
  scene.cards[1].value = 20;
  EXPECT_EQ(video.Show(scene), (Labels{ 2, 5, 4, 1 }));
}

TYPED_TEST(Tracking, TheLargerPartKeepsTheLabelAndTheSmallerGetsItsOwnBack)
{
  Scene whole = ThreeCards();
  whole.cards = { { 10, 10, 20, 30, 200 }, { 30, 10, 50, 30, 200 } };
  Scene cut = whole;
  cut.cards.push_back({ 29, 10, 2, 30, 0 });
  Video video(TypeParam::value);
  EXPECT_EQ(video.Show(whole), (Labels{ 2, 2, 1 }));
  EXPECT_EQ(video.Show(cut), (Labels{ 3, 2, 0, 1 }));
  EXPECT_EQ(video.Show(whole), (Labels{ 2, 2, 1 }));
  EXPECT_EQ(video.Show(cut), (Labels{ 3, 2, 0, 1 }));
}

TYPED_TEST(Tracking, ARegionMayVanishForTheMaximumGapWhileTheCameraMoves)
{
  Scene without = ThreeCards();
  without.cards[0].value = without.ground;
  for (const auto & [maximum, gap] : { std::pair(2, 2), std::pair(2, 3), std::pair(0, 1) })
  {
    Video video(TypeParam::value);
    video.tracker.options.maximumGap = maximum;
    video.Show(ThreeCards());
    for (int64_t frame = 1; frame <= gap; ++frame)
    {
      EXPECT_EQ(video.Show(without.Moved(8 * frame, 0)), (Labels{ 1, 3, 4, 1 }));
    }
    EXPECT_EQ(video.Show(ThreeCards().Moved(8 * (gap + 1L), 0)), (Labels{ gap <= maximum ? 2U : 5U, 3, 4, 1 })) << gap;
  }
}

TYPED_TEST(Tracking, ACutGivesNewLabelsButAFlashOrABlankFrameIsPassedOver)
{
  const Scene other{ { 96, 72 }, 240, { { 0, 10, 96, 20, 10 }, { 0, 44, 96, 14, 130 } } };
  Video       video(TypeParam::value);
  video.Show(ThreeCards());
  EXPECT_EQ(video.Show({ { 96, 72 }, 0, {} }), Labels{ 0 });
  EXPECT_EQ(video.Show({ { 96, 72 }, 900, {} }), Labels{ 5 });
  EXPECT_EQ(video.Show(ThreeCards().Moved(10, 4)), First);
  EXPECT_EQ(video.Show(other), (Labels{ 7, 9, 10 }));
  EXPECT_EQ(video.Show(other), (Labels{ 7, 9, 10 }));
}

TYPED_TEST(Tracking, AChangeOfExposureIsNoCut)
{
  Video video(TypeParam::value);
  Scene scene = ThreeCards();
  video.Show(scene);
  scene.ground += 30;
  std::for_each(scene.cards.begin(), scene.cards.end(), [](Card & card) { card.value += 30; });
  EXPECT_EQ(video.Show(scene.Moved(12, 0)), First);
}

TYPED_TEST(Tracking, AnotherSizeOrKindGetsNewLabelsAndResetStartsFromOne)
{
  Video video(TypeParam::value);
  Scene scene = ThreeCards();
  video.Show(scene);
  scene.shape.nx += 1;
  EXPECT_EQ(video.Show(scene), (Labels{ 6, 7, 8, 5 }));
  video.isDepth = true;
  EXPECT_EQ(video.Show(scene), (Labels{ 10, 11, 12, 9 }));
  video.tracker.Reset();
  EXPECT_EQ(video.Show(scene), First);
  EXPECT_EQ(video.tracker.Frames(), 1U);
}

TYPED_TEST(Tracking, ARefusedFrameDoesNotCount)
{
  Video video(TypeParam::value);
  video.Show(ThreeCards());
  video.options.memoryLimit = 1000;
  try
  {
    video.Show(ThreeCards());
    ADD_FAILURE() << "the budget was not refused";
  }
  catch (const BudgetError & error)
  {
    video.options.memoryLimit = error.NeededBytes();
  }
  video.options.output = RayOutput::Sparse;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "sparse", [&] { video.Show(ThreeCards()); }));
  video.options.output = RayOutput::Merged;
  EXPECT_EQ(video.Show(ThreeCards().Moved(4, 4)), First);
  EXPECT_EQ(video.tracker.Frames(), 2U);
}

TYPED_TEST(Tracking, FarMoreOverlapsThanRegionsAreAllCounted)
{
  // Masked lines cut the upper part into columns, and then into rows. The band at the bottom stays.
  Scene columns{ { 120, 140 }, 100, {} };
  Scene rows = columns;
  for (int64_t at = 0; at <= 120; at += 4)
  {
    rows.cards.push_back({ 0, at, 120, 1, 0 });
    columns.cards.push_back(at < 120 ? Card{ at, 0, 1, 120, 0 } : rows.cards.back());
  }
  Video video(TypeParam::value);
  EXPECT_EQ(video.Show(columns).back(), 31U);
  EXPECT_EQ(video.Show(rows).back(), 31U);
  EXPECT_EQ(video.tracker.Tracked().at(1).label, 32U) << "a crossing is too little of a row to pass a label on";
  EXPECT_EQ(video.Show(columns).back(), 31U);
  EXPECT_EQ(video.tracker.Tracked().back().label, 31U) << "each column has its label back";
}

TYPED_TEST(Tracking, RandomVideosHaveTheTracersRegionsAndTheSameLabelsOnAnyBackEnd)
{
  std::minstd_rand random(3);
  const auto       draw = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < (TypeParam::value == Backend::Cpu ? 40 : 4); ++trial)
  {
    const Shape shape{ trial == 1 ? 1 : draw(2, 70), trial == 2 ? 1 : draw(2, 70) };
    Scene       scene{ shape, 100, {} };
    Video       reference(Backend::Cpu);
    Video       video(TypeParam::value);
    video.isDepth = reference.isDepth = trial % 2 == 0;
    video.options.seedSpacing = reference.options.seedSpacing = static_cast<int>(draw(2, 9));
    for (int frame = 0; frame < 5; ++frame)
    {
      scene.cards.resize(draw(3, 8), { 0, 0, 1, 1, 50 });
      Card & card = scene.cards[draw(0, static_cast<int64_t>(scene.cards.size()) - 1)];
      card = { draw(0, shape.nx - 1), draw(0, shape.ny - 1), 0, 0, static_cast<float>(40 * draw(0, 6)) };
      card.width = draw(1, shape.nx - card.left);
      card.height = draw(1, shape.ny - card.top);
      video.backend = frame == 3 ? Backend::Cpu : TypeParam::value;
      video.Show<uint16_t>(scene);
      reference.Show<uint64_t>(scene);
      ASSERT_EQ(video.labels, reference.labels) << trial << ", " << frame;

      Video alone(Backend::Cpu);
      alone.isDepth = video.isDepth;
      alone.options = video.options;
      alone.Show(scene);
      std::set<std::pair<uint32_t, uint32_t>> pairs;
      for (size_t i = 0; i < alone.labels.size(); ++i)
      {
        ASSERT_EQ(alone.labels[i] == 0, video.labels[i] == 0);
        pairs.emplace(alone.labels[i], video.labels[i]);
      }
      EXPECT_EQ(pairs.size(), std::set(alone.labels.begin(), alone.labels.end()).size());
      EXPECT_EQ(pairs.size(), std::set(video.labels.begin(), video.labels.end()).size());
    }
  }
}

TEST(CpuTracking, LabelsThatRunOutStartAgainAndPassOverThoseInUse)
{
  // The band at the bottom stays. Above it, a mask leaves 2,500 dots in every other frame, which are new each time.
  Scene dots{ { 200, 400 }, 100, {} };
  for (int64_t at = 0; at < 200; at += 4)
  {
    dots.cards.push_back({ at, 0, 1, 200, 0 });
    dots.cards.push_back({ 0, at, 200, 1, 0 });
  }
  dots.cards.push_back({ 0, 200, 200, 4, 0 });
  const Scene none{ dots.shape, 100, { { 0, 0, 200, 204, 0 } } };
  Video       narrow(Backend::Cpu);
  Video       wide(Backend::Cpu);
  for (Video * video : { &narrow, &wide })
  {
    video->tracker.options.maximumGap = 0;
    for (int round = 0; round < 28; ++round)
    {
      ASSERT_EQ((video == &narrow ? video->Show<uint16_t>(none) : video->Show(none)).back(), 1U);
      ASSERT_EQ((video == &narrow ? video->Show<uint16_t>(dots) : video->Show(dots)).back(), 1U);
      ASSERT_EQ(std::set(video->labels.begin(), video->labels.end()).size(), 2502U);
    }
  }
  EXPECT_EQ(wide.tracker.Tracked().back().label, 1 + 28 * 2500U);
  EXPECT_EQ(narrow.tracker.Tracked().back().label, 1 + 28 * 2500U - 65534);

  // Labels that do not fit a narrower type are replaced.
  EXPECT_EQ(wide.Show<uint16_t>(dots).back(), 1U);
  EXPECT_EQ(wide.tracker.Tracked().back().label, 2501U);
}
} // namespace
} // namespace cudaseg::test
