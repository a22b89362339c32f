// SPDX-License-Identifier: Apache-2.0
#include "itkConvolutionImageFilter.h"
#include "itkCudaConvolutionImageFilter.h"
#include "itkCudaMeanImageFilter.h"
#include "itkCudaMedianImageFilter.h"
#include "itkIndexRange.h"
#include "itkMeanImageFilter.h"
#include "itkMedianImageFilter.h"
#include "itkStreamingImageFilter.h"
#include "support/images.h"
#include "support/reliefs.h"

#include <sstream>

// ITK's filters compute in double and cast at the end, so their results on 3D doubles serve for every image type.
namespace cudaseg::test
{
namespace
{
using Doubles = itk::Image<double, 3>;
using Values = std::vector<double>;
using Convolution = itk::CudaConvolutionImageFilter<Doubles>;

const Shape g_Volume{ 19, 11, 7 };

template <typename T>
std::vector<T>
Cast(const Values & values)
{
  return { values.begin(), values.end() };
}

/** Positive values over most of the type's range, or on both sides of zero. */
template <typename T>
Values
Sample(const Shape & shape)
{
  Values values = Noise<double>(shape, 1 << 30, 1, std::is_signed_v<T> ? -(1 << 29) : 0);
  for (double & value : values)
  {
    value = static_cast<T>(value / 0x1p30 * (std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1000.0 / 3));
  }
  return values;
}

template <typename TPeer>
Values
PeerOfBox(const Values & values, const Shape & shape, const itk::Size<3> & radius)
{
  const auto peer = TPeer::New();
  peer->SetInput(MakeImage<3>(values, shape));
  peer->SetRadius(radius);
  return Updated(peer);
}

Values
PeerOfConvolution(const Values & values, const Shape & shape, const Values & kernel, const Shape & size)
{
  const auto peer = itk::ConvolutionImageFilter<Doubles>::New();
  peer->SetInput(MakeImage<3>(values, shape));
  peer->SetKernelImage(MakeImage<3>(kernel, size));
  peer->NormalizeOn();
  return Updated(peer);
}

template <typename T, unsigned int VDimension, typename TOutput = T>
void
ExpectTheResultsOfItk(Backend backend)
{
  using Image = itk::Image<T, VDimension>;
  using Output = itk::Image<TOutput, VDimension>;
  const Shape           shape = VDimension == 3 ? g_Volume : Shape{ 37, 23, 1 };
  const Values          values = Sample<T>(shape);
  const auto            image = MakeImage<VDimension>(Cast<T>(values), shape);
  const itk::Size<3>    radius{ 2, 3, VDimension - 2 };
  itk::Size<VDimension> ourRadius{};
  std::copy_n(radius.begin(), VDimension, ourRadius.begin());

  const auto mean = MakeFilter<itk::CudaMeanImageFilter<Image, Output>>(backend, image);
  mean->SetRadius(ourRadius);
  const auto means = Cast<TOutput>(PeerOfBox<itk::MeanImageFilter<Doubles, Doubles>>(values, shape, radius));
  const auto ourMeans = Updated(mean);
  ASSERT_EQ(ourMeans.size(), means.size());
  for (size_t i = 0; i < means.size(); ++i)
  {
    // The documented bound, for at most 105 values below 200.
    const double rounding = std::numeric_limits<TOutput>::epsilon() * std::abs(static_cast<double>(means[i]));
    ASSERT_NEAR(ourMeans[i], means[i], std::is_integral_v<T> ? 0 : 105 * 0x1p-52 * 200 + rounding);
  }

  const auto median = MakeFilter<itk::CudaMedianImageFilter<Image, Image>>(backend, image);
  median->SetRadius(ourRadius);
  EXPECT_TRUE(
    SameBytes(Updated(median), Cast<T>(PeerOfBox<itk::MedianImageFilter<Doubles, Doubles>>(values, shape, radius))));

  const Shape  size{ 4, 3, VDimension - 1 };
  const Values kernel = Noise<double>(size, 9, 2);
  const auto   convolution = MakeFilter<itk::CudaConvolutionImageFilter<Image, Image, Output>>(backend, image);
  convolution->SetKernelImage(MakeImage<VDimension>(Cast<T>(kernel), size));
  convolution->NormalizeOn();
  EXPECT_TRUE(SameBytes(Updated(convolution), Cast<TOutput>(PeerOfConvolution(values, shape, kernel, size))));
}

/** Cuts along z, and then also along y and x. */
template <typename TFilterPointer>
void
ExpectPiecesToMatch(const TFilterPointer & filter, const Values & whole)
{
  const auto streamer = itk::StreamingImageFilter<Doubles, Doubles>::New();
  streamer->SetInput(filter->GetOutput());
  streamer->SetNumberOfStreamDivisions(4);
  filter->GetOutput()->ReleaseData();
  EXPECT_TRUE(SameBytes(Updated(streamer), whole));
  EXPECT_LT(filter->GetOutput()->GetBufferedRegion().GetNumberOfPixels(), whole.size());

  const auto                largest = filter->GetOutput()->GetLargestPossibleRegion();
  const itk::ImageRegion<3> part(largest.GetIndex() + itk::Offset<3>{ 0, 5, 1 }, itk::Size<3>{ 6, 2, 1 });
  filter->GetOutput()->ReleaseData();
  filter->GetOutput()->SetRequestedRegion(part);
  Values expected;
  for (const auto & index : itk::ImageRegionIndexRange<3>(part))
  {
    expected.push_back(streamer->GetOutput()->GetPixel(index));
  }
  EXPECT_TRUE(SameBytes(Updated(filter), expected));
}

CUDASEG_BACKEND_SUITE(NeighbourhoodFilters);

TYPED_TEST(NeighbourhoodFilters, GiveTheResultsOfItk)
{
  ForEachType(PixelTypes{}, [](auto value) { ExpectTheResultsOfItk<decltype(value), 3>(TypeParam::value); });
  ExpectTheResultsOfItk<uint8_t, 2>(TypeParam::value);
  ExpectTheResultsOfItk<uint8_t, 2, float>(TypeParam::value);
  ExpectTheResultsOfItk<float, 2>(TypeParam::value);
}

TYPED_TEST(NeighbourhoodFilters, MeanAndMedianStream)
{
  const auto image = MakeImage<3>(Sample<double>(g_Volume), g_Volume);
  const auto median = MakeFilter<itk::CudaMedianImageFilter<Doubles>>(TypeParam::value, image);
  EXPECT_EQ(median->GetRadius(), itk::Size<3>::Filled(1));
  ExpectPiecesToMatch(median, Updated(median));

  const auto mean = MakeFilter<itk::CudaMeanImageFilter<Doubles>>(TypeParam::value, image);
  mean->SetRadius({ { 5, 2, 1 } });
  ExpectPiecesToMatch(mean, Updated(mean));
}

TYPED_TEST(NeighbourhoodFilters, ConvolutionFollowsItkInEveryModeAndStreams)
{
  itk::ZeroFluxNeumannBoundaryCondition<Doubles> zeroFlux;
  itk::ConstantBoundaryCondition<Doubles>        constant;
  itk::PeriodicBoundaryCondition<Doubles>        periodic;
  constant.SetConstant(-7.5);
  const auto image = MakeImage<3>(Sample<double>(g_Volume), g_Volume);
  for (const Shape & size : { Shape{ 3, 5, 3 }, Shape{ 4, 1, 2 } })
  {
    const auto kernel = MakeImage<3>(Sample<double>(size), size);
    for (auto * condition : std::array<Convolution::BoundaryConditionType *, 3>{ &zeroFlux, &constant, &periodic })
    {
      for (const auto mode : { Convolution::OutputRegionModeEnum::SAME, Convolution::OutputRegionModeEnum::VALID })
      {
        SCOPED_TRACE(testing::Message() << size.nx << ", " << condition->GetNameOfClass() << ", " << mode);
        const auto peer = itk::ConvolutionImageFilter<Doubles>::New();
        const auto ours = MakeFilter<Convolution>(TypeParam::value, image);
        for (auto * filter : std::array<itk::ConvolutionImageFilterBase<Doubles> *, 2>{ peer, ours })
        {
          filter->SetInput(image);
          filter->SetKernelImage(kernel);
          filter->SetBoundaryCondition(condition);
          filter->SetOutputRegionMode(mode);
        }
        const Values expected = Updated(peer);
        EXPECT_TRUE(SameBytes(Updated(ours), expected));
        EXPECT_EQ(ours->GetOutput()->GetLargestPossibleRegion(), peer->GetOutput()->GetLargestPossibleRegion());
        EXPECT_EQ(ours->GetOutput()->GetOrigin(), peer->GetOutput()->GetOrigin());
        ExpectPiecesToMatch(ours, expected);
      }
    }
  }
}

TYPED_TEST(NeighbourhoodFilters, ConvolutionTakesItsKernelFromAnotherFilter)
{
  const Shape  size{ 3, 4, 3 };
  const Values values = Sample<double>(g_Volume);
  const Values rough = Noise<double>(size, 9, 2);
  const auto   kernel = MakeFilter<itk::CudaMedianImageFilter<Doubles>>(TypeParam::value, MakeImage<3>(rough, size));
  const auto   ours = MakeFilter<Convolution>(TypeParam::value, MakeImage<3>(values, g_Volume));
  ours->SetKernelImage(kernel->GetOutput());
  ours->NormalizeOn();
  const Values smooth = PeerOfBox<itk::MedianImageFilter<Doubles, Doubles>>(rough, size, { 1, 1, 1 });
  EXPECT_TRUE(SameBytes(Updated(ours), PeerOfConvolution(values, g_Volume, smooth, size)));
}

TYPED_TEST(NeighbourhoodFilters, ValidRegionOfALargeKernelIsEmpty)
{
  const auto ours = MakeFilter<Convolution>(TypeParam::value, MakeImage<3>(Values(8, 1), { 2, 2, 2 }));
  ours->SetKernelImage(MakeImage<3>(Values(5, 1), { 5, 1, 1 }));
  ours->SetOutputRegionModeToValid();
  ours->Update();
  EXPECT_EQ(ours->GetOutput()->GetBufferedRegion().GetNumberOfPixels(), 0U);
}

TYPED_TEST(NeighbourhoodFilters, NameTheCauseOfAFailure)
{
  const auto failsWith = [](itk::ProcessObject * filter, const char * text) {
    try
    {
      filter->Update();
    }
    catch (const itk::ExceptionObject & error)
    {
      return testing::AssertionResult(std::strstr(error.GetDescription(), text) != nullptr) << error.GetDescription();
    }
    return testing::AssertionFailure() << "nothing was thrown";
  };
  const auto image = MakeImage<3>(Values(8, 1), { 2, 2, 2 });
  const auto median = MakeFilter<itk::CudaMedianImageFilter<Doubles>>(TypeParam::value, image);
  median->SetRadius(1000);
  EXPECT_TRUE(failsWith(median, "smaller radius"));

  const auto ours = MakeFilter<Convolution>(TypeParam::value, image);
  EXPECT_TRUE(failsWith(ours, "KernelImage"));
  const auto unallocated = Doubles::New();
  unallocated->SetRegions(itk::Size<3>::Filled(3));
  ours->SetKernelImage(unallocated);
  EXPECT_TRUE(failsWith(ours, "does not hold"));
  ours->SetKernelImage(MakeImage<3>(Values{ 1, -1 }, { 2, 1, 1 }));
  ours->NormalizeOn();
  EXPECT_TRUE(failsWith(ours, "sum is zero"));
  struct : itk::PeriodicBoundaryCondition<Doubles>
  {
  } custom;
  ours->SetBoundaryCondition(&custom);
  EXPECT_TRUE(failsWith(ours, "boundary condition"));
}

TEST(CpuNeighbourhoodFilters, PrintTheirParameters)
{
  std::ostringstream text;
  itk::CudaMeanImageFilter<Doubles>::New()->Print(text);
  Convolution::New()->Print(text);
  for (const char * part : { "Radius: [1, 1, 1]", "Normalize: ", "OutputRegionMode: ", "Backend: " })
  {
    EXPECT_NE(text.str().find(part), std::string::npos) << part;
  }
}
} // namespace
} // namespace cudaseg::test
