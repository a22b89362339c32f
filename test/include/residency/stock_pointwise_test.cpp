// SPDX-License-Identifier: Apache-2.0
// Stock filters that work pixel by pixel, some of them over their input.
#include "itkAddImageFilter.h"
#include "itkBinaryThresholdImageFilter.h"
#include "itkCastImageFilter.h"
#include "itkChangeLabelImageFilter.h"
#include "itkClampImageFilter.h"
#include "itkNormalizeImageFilter.h"
#include "itkRescaleIntensityImageFilter.h"
#include "itkShiftScaleImageFilter.h"
#include "itkSqrtImageFilter.h"
#include "itkThresholdImageFilter.h"
#include "stock.h"

namespace cudaseg::test
{
namespace
{
using LabelsToFloats = itk::CastImageFilter<Labels, Floats>;

CUDASEG_STOCK_TEST(AddToItself, itk::AddImageFilter<Floats>, filter->SetInput2(input))
CUDASEG_STOCK_TEST(AddInPlace, itk::AddImageFilter<Floats>, filter->SetConstant2(3), filter->InPlaceOn())
CUDASEG_STOCK_TEST(BinaryThreshold,
                   OnFloats<itk::BinaryThresholdImageFilter>,
                   filter->SetLowerThreshold(100),
                   filter->SetInsideValue(1))
CUDASEG_STOCK_TEST(Cast, LabelsToFloats, filter->InPlaceOff())
CUDASEG_STOCK_TEST(CastInPlace, OnFloats<itk::CastImageFilter>, filter->InPlaceOn())
CUDASEG_STOCK_TEST(ChangeLabel, OnLabels<itk::ChangeLabelImageFilter>, filter->SetChange(2, 50))
CUDASEG_STOCK_TEST(ClampInPlace, OnFloats<itk::ClampImageFilter>, filter->SetBounds(90, 110), filter->InPlaceOn())
CUDASEG_STOCK_TEST(Normalize, OnFloats<itk::NormalizeImageFilter>, filter->SetNumberOfWorkUnits(1))
CUDASEG_STOCK_TEST(RescaleIntensity,
                   OnFloats<itk::RescaleIntensityImageFilter>,
                   filter->SetOutputMinimum(0),
                   filter->SetOutputMaximum(1))
CUDASEG_STOCK_TEST(ShiftScale, OnFloats<itk::ShiftScaleImageFilter>, filter->SetScale(2))
CUDASEG_STOCK_TEST(Sqrt, OnFloats<itk::SqrtImageFilter>, filter->InPlaceOff())
CUDASEG_STOCK_TEST(ThresholdInPlace,
                   itk::ThresholdImageFilter<Floats>,
                   filter->ThresholdBelow(100),
                   filter->InPlaceOn())
} // namespace
} // namespace cudaseg::test
