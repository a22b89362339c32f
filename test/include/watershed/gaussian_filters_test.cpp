// SPDX-License-Identifier: Apache-2.0
#include "itkCudaGradientMagnitudeGaussianImageFilter.h"
#include "itkCudaSmoothingGaussianImageFilter.h"
#include "itkStreamingImageFilter.h"
#include "support/images.h"
#include "support/reliefs.h"

#include <cmath>

namespace cudaseg::test
{
namespace
{
using Floats = itk::Image<float, 3>;
using Gradient = itk::CudaGradientMagnitudeGaussianImageFilter<Floats>;
using Smoothing = itk::CudaSmoothingGaussianImageFilter<Floats>;
const Shape   Size{ 31, 25, 21 };
const int64_t Centre = Size.Count() / 2;

CUDASEG_BACKEND_SUITE(GaussianFilters);

TYPED_TEST(GaussianFilters, SigmaIsInPhysicalUnits)
{
  std::vector<float> impulse(Size.Count());
  impulse[Centre] = 1;
  const auto image = MakeImage<3>(impulse, Size);
  const auto filter = MakeFilter<Smoothing>(TypeParam::value, image);
  filter->SetSigma(2);
  const std::vector<float> spread = Updated(filter);
  const int64_t            strides[3] = { 1, Size.nx, Size.Slice() };
  for (int axis = 0; axis < 3; ++axis)
  {
    const double distance = 2 * image->GetSpacing()[axis];
    EXPECT_NEAR(spread[Centre + 2 * strides[axis]] / spread[Centre], std::exp(-distance * distance / 8), 1e-6);
  }
}

TYPED_TEST(GaussianFilters, RampGivesItsPhysicalSlope)
{
  std::vector<float> ramp(Size.Count());
  for (int64_t i = 0; i < Size.Count(); ++i)
  {
    const Voxel at = VoxelAt(Size, i);
    ramp[i] = 2 * (0.75F * at.x) - 3 * (1.0F * at.y) + 6 * (1.25F * at.z);
  }
  EXPECT_NEAR(Updated(MakeFilter<Gradient>(TypeParam::value, MakeImage<3>(ramp, Size)))[Centre], 7, 1e-4);
}

TYPED_TEST(GaussianFilters, StreamedPiecesAndInnerRegionsHaveTheSameBytes)
{
  const auto image = MakeImage<3>(Noise<float>(Size, 1000, 1), Size);
  const auto wholeSmoothing = MakeFilter<Smoothing>(Backend::Cpu, image);
  const auto whole = MakeFilter<Gradient>(Backend::Cpu, wholeSmoothing->GetOutput());
  const auto smoothing = MakeFilter<Smoothing>(TypeParam::value, image);
  const auto gradient = MakeFilter<Gradient>(TypeParam::value, smoothing->GetOutput());
  const auto streamer = itk::StreamingImageFilter<Floats, Floats>::New();
  streamer->SetInput(gradient->GetOutput());
  streamer->SetNumberOfStreamDivisions(7);
  EXPECT_TRUE(SameBytes(Updated(streamer), Updated(whole)));

  const Floats::RegionType inner{ { { 16, 10, 4 } }, { { 2, 1, 1 } } };
  gradient->GetOutput()->SetRequestedRegion(inner);
  const Floats * expected = whole->GetOutput();
  EXPECT_EQ(Updated(gradient),
            (std::vector<float>{ expected->GetPixel({ { 16, 10, 4 } }), expected->GetPixel({ { 17, 10, 4 } }) }));
}

TYPED_TEST(GaussianFilters, RunsOnceSigmaIsPutRight)
{
  const auto smoothing =
    MakeFilter<Smoothing>(TypeParam::value, MakeImage<3>(std::vector<float>(Size.Count(), 4), Size));
  const auto gradient = MakeFilter<Gradient>(TypeParam::value, smoothing->GetOutput());
  smoothing->SetSigma(-1);
  EXPECT_THROW(gradient->Update(), itk::CudaSegmentationError);
  smoothing->SetSigma(1);
  EXPECT_EQ(Updated(gradient), std::vector<float>(Size.Count(), 0));
}
} // namespace
} // namespace cudaseg::test
