// SPDX-License-Identifier: Apache-2.0

#include "itkCudaBirthDeathImageFilter.h"
#include "itkCastImageFilter.h"
#include "itkCudaAbsImageFilter.h"
#include "itkRGBPixel.h"
#include "itkStreamingImageFilter.h"
#include "cuda/nuclei/finding.h"
#include "support/images.h"

namespace cudaseg::test
{
namespace
{
using Colour = itk::Image<itk::RGBPixel<uint8_t>, 2>;
using LabelImage = itk::Image<uint32_t, 2>;
using Filter = itk::CudaBirthDeathImageFilter<Colour>;

template <typename TPixel = Colour::PixelType>
auto
ImageOf(const Tissue<> & tissue)
{
  std::vector<TPixel> pixels;
  for (size_t i = 0; i < tissue.pixels.size(); i += tissue.bands)
  {
    pixels.emplace_back(&tissue.pixels[i]);
  }
  return MakeImage<2>(pixels, { tissue.width, tissue.height });
}

CUDASEG_BACKEND_SUITE(BirthDeathFilter);

TYPED_TEST(BirthDeathFilter, EveryParameterAndInputReachesTheEngine)
{
  Tissue tissue = Crowd(50, 40, 1);
  for (size_t i = 0; i < tissue.truth.size(); ++i)
  {
    tissue.mask.push_back(i % 50 < 42 ? 1 : 0);
    tissue.probability.push_back(tissue.truth[i] % 3 != 0 ? 1 : 0);
  }
  const NucleusOptions options{ Stain::HE, NucleusEnergy::Border, { 0.4, 0.5 }, 1.2, 7, 0.6, 5 };
  const auto           filter = MakeFilter<Filter>(TypeParam::value, ImageOf(tissue));
  filter->SetMaskImage(MakeImage<2>(tissue.mask, { 50, 40 }));
  filter->SetProbabilityImage(MakeImage<2>(tissue.probability, { 50, 40 }));
  filter->SetEnergy(options.energy);
  filter->SetPixelSize(Filter::PixelSizeType(options.pixelSize.data()));
  filter->SetMinimumRadius(options.minimumRadius);
  filter->SetMaximumRadius(options.maximumRadius);
  filter->SetSensitivity(options.sensitivity);
  filter->SetSeed(options.seed);
  Search search(On(Backend::Cpu), tissue);
  EXPECT_TRUE(SameBytes(Updated(filter), search.Run(options)));
  EXPECT_EQ(filter->GetNumberOfLabels(), search.nuclei.Count());
  EXPECT_GT(filter->GetNumberOfLabels(), 3);
  EXPECT_EQ(filter->GetLastBackend(), TypeParam::value);
}

TYPED_TEST(BirthDeathFilter, CellsAreGrownAndCountedInAnnotations)
{
  const auto filter =
    MakeFilter<Filter>(TypeParam::value, ImageOf(Tissue(60, 30, { { 15, 15, 7, 6 }, { 45, 15, 7, 6 } })));
  filter->SetPixelSize(0.5);
  filter->SetExpansion(50);
  filter->SetAnnotations({ { "left", "", { { { 0, 0 }, { 30, 0 }, { 30, 30 }, { 0, 30 } } } } });
  const Labels labels = Updated(filter);
  for (size_t i = 0; i < labels.size(); ++i)
  {
    ASSERT_EQ(labels[i], i % 60 < 30 ? 1 : 0);
  }
  EXPECT_EQ(filter->GetTable().Values("cell_area_um2"), std::vector{ 225.0 });
  EXPECT_NEAR(filter->GetTable().Values("mean_1").at(0), Purple[0], 25);
  EXPECT_EQ(filter->GetAnnotationTable().Values("nuclei"), std::vector{ 1.0 });
  filter->SetMaskImage(MakeImage<2>(std::vector<uint8_t>(labels.size(), 1), { 60, 30 }));
  EXPECT_THROW(filter->Update(), itk::ExceptionObject);
}

TYPED_TEST(BirthDeathFilter, TheNucleiAreAnOutputInPhysicalSpace)
{
  const auto image = ImageOf(Tissue(60, 50, { { 40.5, 20.5, 10, 8 } }));
  image->SetSpacing(0.0004);
  const auto                         filter = MakeFilter<Filter>(TypeParam::value, image);
  const itk::CudaNucleusSet::Pointer nuclei = filter->GetNuclei();
  nuclei->Update();
  ASSERT_EQ(nuclei->GetNumberOfNuclei(), 1);
  EXPECT_EQ(filter->GetOutput()->GetBufferedRegion().GetNumberOfPixels(), 0);
  const Nucleus nucleus = nuclei->GetNucleus(1);
  const auto    middle = image->GetLargestPossibleRegion().GetIndex() + itk::Offset<2>{ { 40, 20 } };
  EXPECT_NEAR(nucleus.majorRadius, 4, 0.4);
  EXPECT_LT(nuclei->GetPhysicalPoint(nucleus.centre)
              .EuclideanDistanceTo(image->template TransformIndexToPhysicalPoint<double>(middle)),
            0.0002);
  EXPECT_THROW(nuclei->GetNucleus(2), itk::CudaSegmentationError);

  filter->Update();
  EXPECT_EQ(filter->GetOutput()->GetPixel(middle), 1);

  nuclei->DisconnectPipeline();
  image->FillBuffer(Colour::PixelType(255));
  image->Modified();
  EXPECT_EQ(Updated(filter), Labels(3000));
  EXPECT_EQ(filter->GetNuclei()->GetNumberOfNuclei(), 0);
  EXPECT_EQ(nuclei->GetNumberOfNuclei(), 1);
}

TYPED_TEST(BirthDeathFilter, TakesFluorescenceFromOurOwnFilterAndAlphaFromRgba)
{
  using Grey = itk::Image<uint8_t, 2>;
  const Tissue grey(40, 40, Scattered(40, 40, 20, 6, 1, 2), 5, { 10 }, { 180 });
  const auto   before =
    MakeFilter<itk::CudaAbsImageFilter<Grey, Grey>>(TypeParam::value, MakeImage<2>(grey.pixels, { 40, 40 }));
  const auto filter = MakeFilter<itk::CudaBirthDeathImageFilter<Grey>>(TypeParam::value, before->GetOutput());
  filter->SetStain(Stain::Fluorescence);
  EXPECT_TRUE(SameBytes(Updated(filter), Search(On(Backend::Cpu), grey).Run({ Stain::Fluorescence })));
  EXPECT_EQ(filter->GetNumberOfLabels(), 4);

  using Rgba = itk::RGBAPixel<uint8_t>;
  const Tissue clear(30, 30, { { 15, 15, 7, 7 } }, 0, { 230, 180, 210, 0 }, { 80, 50, 130, 0 });
  const auto   other =
    MakeFilter<itk::CudaBirthDeathImageFilter<itk::Image<Rgba, 2>>>(TypeParam::value, ImageOf<Rgba>(clear));
  other->SetPixelSize(0.5);
  EXPECT_EQ(Updated(other), Labels(900));
}

TYPED_TEST(BirthDeathFilter, StreamsItsInputInBoxesAndSearchesOnce)
{
  const Tissue tissue(1100, 30, { { 20, 15, 8, 7 }, { 1024, 14, 9, 7 } });
  const auto   source = itk::CastImageFilter<Colour, Colour>::New();
  source->SetInput(ImageOf(tissue));
  source->InPlaceOff();
  std::vector<itk::SizeValueType> pulls;
  source->AddObserver(itk::EndEvent(), [&](const itk::EventObject &) {
    pulls.push_back(source->GetOutput()->GetBufferedRegion().GetNumberOfPixels());
  });
  const auto filter = MakeFilter<Filter>(TypeParam::value, source->GetOutput());
  filter->SetPixelSize(0.5);
  filter->UpdateOutputInformation();
  filter->SetMemoryBudget(filter->GetLeastMemoryBudget());
  filter->GetNuclei()->Update();
  EXPECT_TRUE(filter->GetStreamed());
  EXPECT_LT(*std::max_element(pulls.begin(), pulls.end()), 1100 * 30);

  pulls.clear();
  const auto sink = itk::StreamingImageFilter<LabelImage, LabelImage>::New();
  sink->SetInput(filter->GetOutput());
  sink->SetNumberOfStreamDivisions(7);
  EXPECT_TRUE(SameBytes(Updated(sink), Search(On(Backend::Cpu), tissue).Run(At(0.5))));
  EXPECT_TRUE(pulls.empty());

  filter->SetEmptyRegionTest([](const Filter::RegionType & region) { return region.GetIndex(0) < 500; });
  sink->Update();
  EXPECT_EQ(filter->GetNumberOfLabels(), 1);
}

TEST(CpuBirthDeathFilter, FailuresNameTheirCauseAndLeaveItUsable)
{
  const auto filter = MakeFilter<Filter>(Backend::Cpu, ImageOf(Tissue(40, 40, { { 20, 20, 8, 8 } })));
  const auto failure = [&]() -> std::string {
    try
    {
      filter->Update();
    }
    catch (const itk::ExceptionObject & error)
    {
      return error.GetDescription();
    }
    return "";
  };
  EXPECT_NE(failure().find("pixel size"), std::string::npos);
  filter->SetPixelSize(0.5);
  filter->SetMemoryBudget(1000);
  EXPECT_NE(failure().find("memory budget"), std::string::npos);
  filter->SetMemoryBudget(0);
  filter->SetMaskImage(MakeImage<2>(std::vector<uint8_t>(9), { 3, 3 }));
  EXPECT_NE(failure().find("MaskImage"), std::string::npos);
  filter->SetMaskImage(nullptr);
  const auto observer =
    filter->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject &) { filter->AbortGenerateDataOn(); });
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);
  filter->RemoveObserver(observer);
  EXPECT_EQ(failure(), "");
  EXPECT_EQ(filter->GetNumberOfLabels(), 1);

  std::ostringstream printed;
  filter->Print(printed);
  EXPECT_NE(printed.str().find("Stain: he"), std::string::npos);
}
} // namespace
} // namespace cudaseg::test
