// SPDX-License-Identifier: Apache-2.0
#include "itkCudaRegionGrowingImageFilter.h"
#include "itkComposeImageFilter.h"
#include "itkRGBPixel.h"
#include "itkStreamingImageFilter.h"
#include "cuda/region_growing/growing.h"
#include "support/geometry.h"
#include "support/images.h"

namespace cudaseg::test
{
namespace
{
using Bytes = itk::Image<uint8_t, 2>;
using Bands = itk::VectorImage<uint8_t, 2>;
using LabelImage = itk::Image<uint32_t, 2>;
using Filter = itk::CudaRegionGrowingImageFilter<Bands>;

/** A source that can stream a picture's bands. */
template <typename TImage = Bands>
auto
Composed(const Picture & picture)
{
  auto compose = itk::ComposeImageFilter<Bytes, TImage>::New();
  for (int band = 0; band < picture.bands; ++band)
  {
    std::vector<uint8_t> values(picture.shape.Count());
    for (size_t i = 0; i < values.size(); ++i)
    {
      values[i] = static_cast<uint8_t>(picture.values[i * picture.bands + band]);
    }
    compose->SetInput(band, MakeImage<2>(values, picture.shape));
  }
  return compose;
}

Labels
Widened(const std::vector<uint32_t> & labels)
{
  return { labels.begin(), labels.end() };
}

CUDASEG_BACKEND_SUITE(GrowingFilter);

TYPED_TEST(GrowingFilter, AFourthComponentIsAlphaOnlyInAnRgbaPixelWithoutAWeight)
{
  Picture picture = Fields({ 18, 14 }, 4, 5, 20, 1);
  for (size_t i = 3; i < picture.values.size(); i += 4)
  {
    picture.values[i] = i < 100 ? 0 : 255;
  }
  using Rgba = itk::Image<itk::RGBAPixel<uint8_t>, 2>;
  const auto bands = Composed(picture);
  const auto colours = Composed<Rgba>(picture);
  const auto ofBands = MakeFilter<Filter>(TypeParam::value, bands->GetOutput());
  const auto ofColours = MakeFilter<itk::CudaRegionGrowingImageFilter<Rgba>>(TypeParam::value, colours->GetOutput());
  ofBands->SetScales({ 9 });
  ofColours->SetScales({ 9 });
  EXPECT_EQ(Updated(ofBands).front(), 1U);
  EXPECT_EQ(Updated(ofColours).front(), 0U);
  ofColours->SetBandWeights({ 1, 1, 1, 1 });
  EXPECT_EQ(Updated(ofColours), Updated(ofBands));
}

TYPED_TEST(GrowingFilter, EveryParameterAndInputReachesTheEngine)
{
  Picture picture = Fields({ 18, 14 }, 3, 5, 20, 1);
  picture.mask = Noise<uint8_t>(picture.shape, 9, 1);
  picture.segments = Noise<uint32_t>(picture.shape, 9, 2);
  picture.zones.assign(picture.shape.Count(), 0);
  std::fill_n(picture.zones.begin(), 100, 1);
  std::fill_n(picture.values.begin(), 9, 5);
  const GrowingOptions options{ { 9.3, 25.1 },      0.4, 0.8, { 1, 0, 2 }, ShapeFeatures::Moments,
                                MergeRule::BestFit, 3,   5,   true };

  const auto source = Composed(picture);
  const auto filter = MakeFilter<Filter>(TypeParam::value, source->GetOutput());
  filter->SetMaskImage(MakeImage<2>(picture.mask, picture.shape));
  filter->SetInitialSegmentImage(MakeImage<2>(picture.segments, picture.shape));
  filter->SetZoneImage(MakeImage<2>(picture.zones, picture.shape));
  filter->SetScales(options.scales);
  filter->SetShape(options.shape);
  filter->SetCompactness(options.compactness);
  filter->SetBandWeights(options.bandWeights);
  filter->SetShapeFeatures(options.shapeFeatures);
  filter->SetMergeRule(options.rule);
  filter->SetMinimumSize(options.minimumSize);
  filter->SetNoDataValue(5);
  filter->MeasureSegmentsOn();
  filter->Update();
  const std::vector<Labels> expected = ReferenceGrower(picture, options).Run();
  for (const unsigned int scale : { 0, 1 })
  {
    EXPECT_EQ(Widened(PixelsOf(filter->GetOutput(scale))), expected[scale]);
    EXPECT_EQ(filter->GetSegments(scale).Area(1), std::count(expected[scale].begin(), expected[scale].end(), 1));
    ExpectSameGeometry(*filter->GetOutput(scale), *source->GetOutput());
  }
  EXPECT_EQ(filter->GetLastBackend(), TypeParam::value);
}

TYPED_TEST(GrowingFilter, TakesScalarAndColourImages)
{
  const Picture colour = Fields({ 18, 14 }, 3, 5, 20, 1);
  using Colours = itk::Image<itk::RGBPixel<uint8_t>, 2>;
  const auto source = Composed<Colours>(colour);
  const auto ofColour = MakeFilter<itk::CudaRegionGrowingImageFilter<Colours>>(TypeParam::value, source->GetOutput());
  ofColour->SetScale(12.5);
  EXPECT_EQ(Widened(Updated(ofColour)), ReferenceGrower(colour, { { 12.5 } }).Run()[0]);

  const Picture volume = Fields({ 6, 5, 7 }, 1, 3, 20, 1);
  const auto    ofVolume = MakeFilter<itk::CudaRegionGrowingImageFilter<itk::Image<double, 3>>>(
    TypeParam::value, MakeImage<3>(volume.values, volume.shape));
  ofVolume->SetScale(6.5);
  EXPECT_EQ(Widened(Updated(ofVolume)), ReferenceGrower(volume, { { 6.5 } }).Run()[0]);
}

TYPED_TEST(GrowingFilter, StreamsWithinItsBudgetAndPullsEachRowOnce)
{
  const Picture picture = Fields({ 16, 800 }, 2, 5, 20, 1);
  const auto    source = Composed(picture);
  size_t        pulled = 0;
  source->AddObserver(itk::EndEvent(), [&](const itk::EventObject &) {
    pulled += source->GetOutput()->GetBufferedRegion().GetNumberOfPixels();
  });
  const auto filter = MakeFilter<Filter>(TypeParam::value, source->GetOutput());
  filter->SetScale(20);
  filter->SetMemoryBudget(1000);
  const auto streamer = itk::StreamingImageFilter<LabelImage, LabelImage>::New();
  streamer->SetInput(filter->GetOutput());
  EXPECT_THROW(streamer->Update(), itk::CudaSegmentationError);
  EXPECT_GT(filter->GetNeededMemoryBudget(), 1000U);

  streamer->ResetPipeline();
  filter->SetMemoryBudget(900'000);
  EXPECT_EQ(Widened(Updated(streamer)), Grow(On(Backend::Cpu), picture, { { 20 } }).labels[0]);
  EXPECT_TRUE(filter->GetStreamed());
  EXPECT_EQ(pulled, picture.shape.Count());
}

TEST(CpuGrowingFilter, WrongInputIsRefusedByName)
{
  const auto source = Composed(Fields({ 6, 5 }, 2, 3, 9, 1));
  const auto filter = MakeFilter<Filter>(Backend::Cpu, source->GetOutput());
  const auto refusal = [&]() -> std::string {
    try
    {
      filter->Update();
    }
    catch (const itk::CudaSegmentationError & error)
    {
      return error.GetDescription();
    }
    return "";
  };
  filter->SetScale(10);
  filter->SetNumberOfSegments(3);
  EXPECT_EQ(refusal(), "the scale decides the number of segments, so give only one of the two");
  filter->SetNumberOfSegments(0);
  filter->SetMaskImage(MakeImage<2>(std::vector<uint8_t>(4), { 2, 2 }));
  EXPECT_EQ(refusal().rfind("the MaskImage has another size", 0), 0U);
  filter->SetMaskImage(nullptr);
  EXPECT_EQ(refusal(), "");
}
} // namespace
} // namespace cudaseg::test
