// SPDX-License-Identifier: Apache-2.0
// Stock filters that read neighbourhoods or the whole image, many of them through pipelines of their own.
#include "itkBoxMeanImageFilter.h"
#include "itkConnectedThresholdImageFilter.h"
#include "itkDiscreteGaussianImageFilter.h"
#include "itkGradientAnisotropicDiffusionImageFilter.h"
#include "itkGradientMagnitudeImageFilter.h"
#include "itkHMinimaImageFilter.h"
#include "itkLabelContourImageFilter.h"
#include "itkLaplacianImageFilter.h"
#include "itkMeanImageFilter.h"
#include "itkMedianImageFilter.h"
#include "itkRecursiveGaussianImageFilter.h"
#include "itkRelabelComponentImageFilter.h"
#include "itkScalarConnectedComponentImageFilter.h"
#include "itkSignedMaurerDistanceMapImageFilter.h"
#include "itkVotingBinaryImageFilter.h"
#include "stock.h"

namespace cudaseg::test
{
namespace
{
using Distance = itk::SignedMaurerDistanceMapImageFilter<Labels, Floats>;
using Components = itk::ScalarConnectedComponentImageFilter<Labels, Labels>;

CUDASEG_STOCK_TEST(BoxMean, OnFloats<itk::BoxMeanImageFilter>, filter->SetRadius(2))
CUDASEG_STOCK_TEST(ConnectedThreshold,
                   OnLabels<itk::ConnectedThresholdImageFilter>,
                   filter->SetSeed({ { 3, -1 } }),
                   filter->SetUpper(9))
CUDASEG_STOCK_TEST(DiscreteGaussian, OnFloats<itk::DiscreteGaussianImageFilter>, filter->SetVariance(1))
CUDASEG_STOCK_TEST(AnisotropicDiffusion,
                   OnFloats<itk::GradientAnisotropicDiffusionImageFilter>,
                   filter->SetNumberOfIterations(2),
                   filter->SetTimeStep(0.05),
                   filter->SetNumberOfWorkUnits(1))
CUDASEG_STOCK_TEST(GradientMagnitude, OnFloats<itk::GradientMagnitudeImageFilter>, filter->UseImageSpacingOn())
CUDASEG_STOCK_TEST(HMinima, OnFloats<itk::HMinimaImageFilter>, filter->SetHeight(5))
CUDASEG_STOCK_TEST(LabelContour, OnLabels<itk::LabelContourImageFilter>, filter->FullyConnectedOn())
CUDASEG_STOCK_TEST(Laplacian, OnFloats<itk::LaplacianImageFilter>, filter->UseImageSpacingOn())
CUDASEG_STOCK_TEST(Mean, OnFloats<itk::MeanImageFilter>, filter->SetRadius(1))
CUDASEG_STOCK_TEST(Median, OnFloats<itk::MedianImageFilter>, filter->SetRadius(1))
CUDASEG_STOCK_TEST(RecursiveGaussianInPlace, OnFloats<itk::RecursiveGaussianImageFilter>, filter->InPlaceOn())
CUDASEG_STOCK_TEST(RelabelComponent, OnLabels<itk::RelabelComponentImageFilter>, filter->SetMinimumObjectSize(5))
CUDASEG_STOCK_TEST(ScalarConnectedComponent, Components, filter->SetDistanceThreshold(1))
CUDASEG_STOCK_TEST(SignedMaurerDistanceMap, Distance, filter->SetBackgroundValue(3))
CUDASEG_STOCK_TEST(VotingBinary, OnLabels<itk::VotingBinaryImageFilter>, filter->SetForegroundValue(2))
} // namespace
} // namespace cudaseg::test
