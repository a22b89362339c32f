// SPDX-License-Identifier: Apache-2.0

#include "finding.h"

#include "cudaseg/nuclei/annotations.h"
#include "cudaseg/nuclei/segmenter.h"

namespace cudaseg::test
{
namespace
{
/** Every pixel looks at every other within a square. */
Labels
Expanded(const Labels & nuclei, const Tissue<> & tissue, const std::array<double, 2> & pixel, double distance)
{
  const auto reach = static_cast<int64_t>(distance / std::min(pixel[0], pixel[1]));
  Labels     cells(nuclei.size());
  for (int64_t i = 0; i < tissue.width * tissue.height; ++i)
  {
    const Box own{ i % tissue.width, i / tissue.width, 1, 1 };
    const Box near = own.Grown(reach).Within({ 0, 0, tissue.width, tissue.height });
    std::pair best(distance * distance, UINT32_MAX);
    for (int64_t y = near.y; y < near.Bottom(); ++y)
    {
      for (int64_t x = near.x; x < near.Right(); ++x)
      {
        const double   dx = static_cast<double>(x - own.x) * pixel[0];
        const double   dy = static_cast<double>(y - own.y) * pixel[1];
        const uint32_t label = nuclei[y * tissue.width + x];
        best = label != 0 ? std::min(best, std::pair(dx * dx + dy * dy, label)) : best;
      }
    }
    cells[i] = best.second != UINT32_MAX && tissue.mask[i] != 0 ? best.second : 0;
  }
  return cells;
}

Labels
LabelsOf(NucleiSegmenter & segmenter, const Window & box)
{
  const auto * labels = segmenter.Labels(box).As<uint32_t>();
  return { labels, labels + box.size.Count() };
}

CUDASEG_BACKEND_SUITE(Cells);

TYPED_TEST(Cells, EachPixelTakesTheNearestNucleus)
{
  Tissue      tissue(44, 36, { { 10, 10, 6, 5 }, { 26, 11, 6, 5 }, { 18, 26, 7, 5 } });
  const Shape shape{ tissue.width, tissue.height };
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    tissue.mask.push_back(i % shape.nx != 35 && i / shape.nx != 2 ? 1 : 0);
  }
  const std::array pixel{ 0.5, 0.625 };
  NucleiSegmenter  segmenter;
  segmenter.settings.backend = Backend::Cpu;
  segmenter.options.detection.pixelSize = pixel;
  segmenter.SetInputs(ImageSource::Lend(tissue.pixels.data(), shape, 3),
                      { { "mask", ImageSource::Lend(tissue.mask.data(), shape) } });
  segmenter.Run();
  const Labels nuclei = LabelsOf(segmenter, WholeOf(shape));
  const Labels expected = Expanded(nuclei, tissue, pixel, 3);
  ASSERT_GE(segmenter.Count().count, 2);

  segmenter.settings.backend = TypeParam::value;
  segmenter.settings.measures = true;
  segmenter.options.expansion = 3;
  segmenter.Run();
  EXPECT_TRUE(SameBytes(LabelsOf(segmenter, WholeOf(shape)), expected));
  EXPECT_TRUE(SameBytes(LabelsOf(segmenter, SlicesOf(shape, 17, 19)),
                        Labels(&expected[17 * shape.nx], &expected[19 * shape.nx])));
  const Table table = segmenter.GetTable();
  EXPECT_EQ(table.Values("pixels")[1], std::count(nuclei.begin(), nuclei.end(), 2));
  EXPECT_EQ(table.Values("cell_pixels")[1], std::count(expected.begin(), expected.end(), 2));
}

TEST(CpuAnnotations, AnyBoxOfAHugeMaskIsDrawnByItself)
{
  const Shape       shape{ 1000000, 1000000 };
  const Annotation  frame{ "frame",
                           "",
                           { { { 10, 10 }, { 9e5, 10 }, { 9e5, 9e5 }, { 10, 9e5 } },
                             { { 12, 12 }, { 8e5, 12 }, { 8e5, 8e5 }, { 12, 8e5 } } } };
  const ImageSource mask = Annotations({ frame }, shape).Mask();
  EXPECT_TRUE(mask.isEmpty({ shape, { 5000, 5000 }, { 1000, 1000 } }));
  EXPECT_FALSE(mask.isEmpty({ shape, { 11, 5000 }, { 1000, 1000 } }));
  Context         context(On(Backend::Cpu));
  const ImagePart part = mask.read(context, { shape, { 9, 5000 }, { 4, 1 } });
  EXPECT_EQ(std::vector(part.pixels.As<uint8_t>(), part.pixels.As<uint8_t>() + 4),
            (std::vector<uint8_t>{ 0, 1, 1, 0 }));
}
} // namespace
} // namespace cudaseg::test
