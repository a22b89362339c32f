// SPDX-License-Identifier: Apache-2.0
#include "itkCudaAbsImageFilter.h"
#include "itkCudaAddImageFilter.h"
#include "itkCudaBinaryFunctorImageFilter.h"
#include "itkCudaBinaryThresholdImageFilter.h"
#include "itkCudaCastImageFilter.h"
#include "itkCudaDivideImageFilter.h"
#include "itkCudaMaskImageFilter.h"
#include "itkCudaRescaleIntensityImageFilter.h"
#include "itkCudaStatisticsImageFilter.h"
#include "itkCudaSubtractImageFilter.h"
#include "itkCudaUnaryFunctorImageFilter.h"
#include "itkStreamingImageFilter.h"
#include "support/images.h"
#include "support/reliefs.h"
#include "user_functors.h"

#include <sstream>

namespace cudaseg::test
{
namespace
{
using Shorts = itk::Image<int16_t, 3>;
using Floats = itk::Image<float, 3>;
using Values = std::vector<int16_t>;
using Add = itk::CudaAddImageFilter<Shorts>;
using Subtract = itk::CudaSubtractImageFilter<Shorts>;
using Rescale = itk::CudaRescaleIntensityImageFilter<Shorts>;
using Threshold = itk::CudaBinaryThresholdImageFilter<Shorts, Shorts>;
using StatisticsFilter = itk::CudaStatisticsImageFilter<Shorts>;

Shorts::Pointer
Row(const Values & values)
{
  return MakeImage<3>(values, { static_cast<int64_t>(values.size()) });
}

/** The description of the error that an update throws. */
std::string
ErrorOf(itk::ProcessObject * filter)
{
  try
  {
    filter->Update();
  }
  catch (const itk::CudaSegmentationError & error)
  {
    return error.GetDescription();
  }
  return "no error";
}

CUDASEG_BACKEND_SUITE(PointwisePipelines);

TYPED_TEST(PointwisePipelines, EitherOperandMayBeAConstant)
{
  const auto image = Row({ 1, 5, -3 });
  const auto filter = MakeFilter<Subtract>(TypeParam::value, image);
  filter->SetConstant(2);
  EXPECT_EQ(Updated(filter), (Values{ -1, 3, -5 }));
  EXPECT_EQ(filter->GetConstant2(), 2);
  EXPECT_THROW(filter->GetConstant1(), itk::CudaSegmentationError);

  filter->SetConstant1(10);
  EXPECT_EQ(ErrorOf(filter), "both operands are constants; one must be an image");

  filter->SetInput2(image);
  filter->InPlaceOn();
  EXPECT_EQ(Updated(filter), (Values{ 9, 5, 13 }));
  EXPECT_EQ(filter->GetOutput()->GetLargestPossibleRegion(), image->GetLargestPossibleRegion());
  EXPECT_EQ(filter->GetOutput()->GetSpacing(), image->GetSpacing());
  EXPECT_EQ(PixelsOf(image.GetPointer()), (Values{ 1, 5, -3 }));
}

TYPED_TEST(PointwisePipelines, InPlaceTakesOverTheFirstInput)
{
  const auto   image = Row({ 1, -5, 3 });
  const auto * memory = image->GetBufferPointer();
  const auto   add = MakeFilter<Add>(TypeParam::value, image);
  add->SetInput2(image);
  add->InPlaceOn();
  const auto abs = MakeFilter<itk::CudaAbsImageFilter<Shorts>>(TypeParam::value, add->GetOutput());
  abs->InPlaceOn();
  const auto cast = MakeFilter<itk::CudaCastImageFilter<Shorts, Shorts>>(TypeParam::value, abs->GetOutput());
  cast->InPlaceOn();
  const auto rescale = MakeFilter<Rescale>(TypeParam::value, cast->GetOutput());
  rescale->SetOutputMinimum(0);
  rescale->SetOutputMaximum(100);
  rescale->InPlaceOn();
  EXPECT_EQ(Updated(rescale), (Values{ 0, 100, 50 }));
  EXPECT_EQ(rescale->GetOutput()->GetBufferPointer(), memory);
  EXPECT_TRUE(image->GetDataReleased());
}

TYPED_TEST(PointwisePipelines, WrongParametersLeaveAnInPlaceInputWhole)
{
  const auto image = Row({ 2, 4, 6 });
  const auto divide = MakeFilter<itk::CudaDivideImageFilter<Shorts>>(TypeParam::value, image);
  divide->InPlaceOn();
  divide->SetConstant(0);
  EXPECT_EQ(ErrorOf(divide), "the constant denominator is zero");

  const auto threshold = MakeFilter<Threshold>(TypeParam::value, image);
  threshold->InPlaceOn();
  threshold->SetLowerThreshold(2);
  threshold->SetUpperThreshold(1);
  EXPECT_EQ(ErrorOf(threshold), "the lower threshold is above the upper threshold");

  const auto rescale = MakeFilter<Rescale>(TypeParam::value, image);
  rescale->InPlaceOn();
  rescale->SetOutputMinimum(2);
  rescale->SetOutputMaximum(1);
  EXPECT_EQ(ErrorOf(rescale), "the output's minimum must be a number that is not above its maximum");

  divide->SetConstant(2);
  EXPECT_EQ(Updated(divide), (Values{ 1, 2, 3 }));
}

TYPED_TEST(PointwisePipelines, ASmallerSecondImageIsRefused)
{
  const auto add = MakeFilter<Add>(TypeParam::value, Row({ 1, 2, 3 }));
  add->SetInput2(Row({ 1, 2 }));
  EXPECT_THROW(add->Update(), itk::InvalidRequestedRegionError);
}

TYPED_TEST(PointwisePipelines, StreamedPiecesHaveTheSameBytes)
{
  const Shape shape{ 131, 67, 7 };
  Values      pixels = Noise<int16_t>(shape, 1000, 1);
  pixels.back() = 5000; // Only the last piece has the maximum.
  const auto image = MakeImage<3>(pixels, shape);
  const auto run = [&](Backend backend, unsigned int pieces) {
    const auto rescale = MakeFilter<Rescale>(backend, image);
    const auto subtract = MakeFilter<Subtract>(backend, rescale->GetOutput());
    subtract->SetInput2(image);
    const auto streamer = itk::StreamingImageFilter<Shorts, Shorts>::New();
    streamer->SetInput(subtract->GetOutput());
    streamer->SetNumberOfStreamDivisions(pieces);
    return Updated(streamer);
  };
  EXPECT_TRUE(SameBytes(run(TypeParam::value, 4), run(Backend::Cpu, 1)));
}

TYPED_TEST(PointwisePipelines, StatisticsFeedOtherFiltersWithoutADownload)
{
  const auto add = MakeFilter<Add>(TypeParam::value, Row({ 4, 9, 6 }));
  add->SetConstant(10);
  const auto statistics = MakeFilter<StatisticsFilter>(TypeParam::value, add->GetOutput());
  const auto threshold = MakeFilter<Threshold>(TypeParam::value, add->GetOutput());
  threshold->SetLowerThresholdInput(statistics->GetMaximumOutput());
  threshold->SetInsideValue(100);
  const auto subtract = MakeFilter<Subtract>(TypeParam::value, threshold->GetOutput());
  subtract->SetInput2(statistics->GetMinimumOutput());
  EXPECT_EQ(Updated(subtract), (Values{ -14, 86, -14 }));
  add->SetConstant(20);
  EXPECT_EQ(Updated(subtract), (Values{ -24, 76, -24 }));
  statistics->Update();
  EXPECT_EQ(statistics->GetSum(), 79);
  EXPECT_EQ(add->GetResidentOutput()->GetResidency(),
            TypeParam::value == Backend::Cuda ? Residency::Device : Residency::Host);

  // A constant replaces the computed threshold, even one that equals it.
  threshold->SetLowerThreshold(29);
  add->SetConstant(23);
  EXPECT_EQ(Updated(threshold), (Values{ 0, 100, 100 }));
}

TYPED_TEST(PointwisePipelines, ALiteralZeroIsAThreshold)
{
  const auto threshold = MakeFilter<Threshold>(TypeParam::value, Row({ -1, 0, 1 }));
  threshold->SetLowerThreshold(0);
  threshold->SetUpperThreshold(0);
  EXPECT_EQ(Updated(threshold), (Values{ 0, 32767, 0 }));
}

TYPED_TEST(PointwisePipelines, StatisticsInPiecesCanBeAborted)
{
  const auto filter = MakeFilter<StatisticsFilter>(TypeParam::value, Row({ 1, 2, 3, 4 }));
  filter->SetNumberOfStreamDivisions(4);
  const auto tag = filter->AddObserver(
    itk::ProgressEvent(), [&](const itk::EventObject &) { filter->SetAbortGenerateData(filter->GetProgress() > 0.4); });
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);
  filter->RemoveObserver(tag);
  filter->Update();
  EXPECT_EQ(filter->GetMean(), 2.5);
}

TYPED_TEST(PointwisePipelines, WideLabelsAreMaskedByTheirOwnThreshold)
{
  using Labels = itk::Image<uint64_t, 3>;
  using Bytes = itk::Image<uint8_t, 3>;
  const uint64_t big = uint64_t{ 1 } << 60;
  const auto     labels = MakeImage<3>(std::vector<uint64_t>{ 5, big, big + 1 }, { 3 });
  const auto     threshold = MakeFilter<itk::CudaBinaryThresholdImageFilter<Labels, Bytes>>(TypeParam::value, labels);
  threshold->SetUpperThreshold(big);
  const auto mask = MakeFilter<itk::CudaMaskImageFilter<Labels, Bytes>>(TypeParam::value, labels);
  mask->SetMaskImage(threshold->GetOutput());
  EXPECT_EQ(Updated(mask), (std::vector<uint64_t>{ 5, big, 0 }));
  std::ostringstream text;
  threshold->Print(text);
  EXPECT_NE(text.str().find("InsideValue: 255"), std::string::npos);
}

TYPED_TEST(PointwisePipelines, UsersFunctorsRunOnEitherBackEnd)
{
  const Shape  shape{ 131, 67, 2 };
  const Values divisors = Noise<int16_t>(shape, 99, 1, 1);
  const auto   reals = Noise<float>(shape, 1000, 2);
  const auto   remainder = MakeFilter<itk::CudaUnaryFunctorImageFilter<Shorts, Shorts, Remainder>>(
    TypeParam::value, MakeImage<3>(divisors, shape));
  remainder->SetFunctor({ 1000 });
  const auto blend = MakeFilter<itk::CudaBinaryFunctorImageFilter<Shorts, Floats, Floats, Blend>>(
    TypeParam::value, remainder->GetOutput());
  blend->SetInput2(MakeImage<3>(reals, shape));
  blend->SetFunctor({ 0.3F });
  std::vector<float> expected(shape.Count());
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    expected[i] = 0.3F * static_cast<float>(1000 % divisors[i]) + (1 - 0.3F) * reals[i];
  }
  EXPECT_TRUE(SameBytes(Updated(blend), expected));
}
} // namespace
} // namespace cudaseg::test
