// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/polygons/layer.h"
#include "cudaseg/polygons/outlines.h"
#include "cudaseg/runtime/context.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace cudaseg::test
{
namespace
{
TEST(Polygons, PartsThatTouchAtACornerAreSeparate)
{
  const std::vector<uint16_t> labels{ 7, 0, 0, 7 };
  int                         calls = 0;
  TraceOutlines(ImageSource::Lend(labels.data(), { 2, 2, 1 }), false, [&](uint64_t label, const auto & parts) {
    ++calls;
    EXPECT_EQ(label, 7U);
    EXPECT_EQ(parts,
              (std::vector<Polygon>{ { { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 } } },
                                     { { { 1, 1 }, { 2, 1 }, { 2, 2 }, { 1, 2 } } } }));
  });
  EXPECT_EQ(calls, 1);
}

TEST(Polygons, DrawingTheOutlinesGivesTheLabelsAgain)
{
  std::mt19937 random(1);
  Context      host({ Backend::Cpu, 1 });
  for (int trial = 0; trial < 200; ++trial)
  {
    const Shape           shape{ 1 + trial % 23, 1 + trial % 17, 1 };
    std::vector<uint32_t> labels(shape.Count(), 5);
    std::generate(labels.begin() + 1, labels.end(), [&] { return random() % (3 + trial % 9) < 2 ? random() % 4 : 5; });
    PolygonLayer layer{ "the outlines", {}, { { "label", {} } } };
    TraceOutlines(ImageSource::Lend(labels.data(), shape), trial % 2 == 1, [&](uint64_t label, const auto & parts) {
      layer.attributes[0].values.emplace_back(static_cast<double>(label));
      std::vector<Ring> & rings = layer.features.emplace_back();
      for (const Polygon & part : parts)
      {
        rings.insert(rings.end(), part.begin(), part.end());
      }
    });
    const ImagePart drawn = layer.Draw(shape).read(host, WholeOf(shape));
    ASSERT_TRUE(std::equal(labels.begin(), labels.end(), drawn.pixels.As<uint32_t>())) << trial;
  }
}

TEST(Polygons, PartsAreUnitedAndKeepTheirHoles)
{
  const auto  span = [](double from, double to) { return Ring{ { from, 0 }, { to, 0 }, { to, 1 }, { from, 1 } }; };
  const Shape shape{ 9, 1, 1 };
  const PolygonLayer layer{ "the parts", { { span(0, 6), span(1, 4), {}, span(3, 8), {}, span(4, 5) } } };
  Context            host({ Backend::Cpu, 1 });
  const ImagePart    drawn = layer.Draw(shape).read(host, WholeOf(shape));
  EXPECT_EQ(std::vector(drawn.pixels.As<uint32_t>(), drawn.pixels.As<uint32_t>() + 9),
            (std::vector<uint32_t>{ 1, 0, 0, 1, 1, 1, 1, 1, 0 }));
}
} // namespace
} // namespace cudaseg::test
