// SPDX-License-Identifier: Apache-2.0
// Stock filters that move pixels. Most read through GetPixel or share the container, which no override can see.
#include "itkBinShrinkImageFilter.h"
#include "itkChangeInformationImageFilter.h"
#include "itkConstantPadImageFilter.h"
#include "itkCropImageFilter.h"
#include "itkCyclicShiftImageFilter.h"
#include "itkExpandImageFilter.h"
#include "itkExtractImageFilter.h"
#include "itkFlipImageFilter.h"
#include "itkMirrorPadImageFilter.h"
#include "itkPasteImageFilter.h"
#include "itkPermuteAxesImageFilter.h"
#include "itkRegionOfInterestImageFilter.h"
#include "itkResampleImageFilter.h"
#include "itkShrinkImageFilter.h"
#include "itkSliceImageFilter.h"
#include "itkStreamingImageFilter.h"
#include "itkWrapPadImageFilter.h"
#include "stock.h"

namespace cudaseg::test
{
namespace
{
const Floats::RegionType Part{ { { 6, 2 } }, { { 9, 8 } } };
const Floats::SizeType   Margin{ { 2, 3 } };
using Resample = itk::ResampleImageFilter<Floats, Floats>;

CUDASEG_STOCK_TEST(BinShrink, OnFloats<itk::BinShrinkImageFilter>, filter->SetShrinkFactors(2))
CUDASEG_STOCK_TEST(ChangeInformation, itk::ChangeInformationImageFilter<Floats>, filter->CenterImageOn())
CUDASEG_STOCK_TEST(ConstantPad, OnFloats<itk::ConstantPadImageFilter>, filter->SetPadBound(Margin))
CUDASEG_STOCK_TEST(Crop, OnFloats<itk::CropImageFilter>, filter->SetBoundaryCropSize(Margin))
CUDASEG_STOCK_TEST(CyclicShift, OnFloats<itk::CyclicShiftImageFilter>, filter->SetShift({ { 5, -3 } }))
CUDASEG_STOCK_TEST(Expand, OnFloats<itk::ExpandImageFilter>, filter->SetExpandFactors(2))
CUDASEG_STOCK_TEST(Extract, OnFloats<itk::ExtractImageFilter>, filter->SetExtractionRegion(Part))
CUDASEG_STOCK_TEST(ExtractInPlace,
                   OnFloats<itk::ExtractImageFilter>,
                   filter->SetExtractionRegion(Part),
                   filter->InPlaceOn())
CUDASEG_STOCK_TEST(Flip, itk::FlipImageFilter<Floats>, filter->SetFlipAxes(itk::FixedArray<bool, 2>(true)))
CUDASEG_STOCK_TEST(MirrorPad, OnFloats<itk::MirrorPadImageFilter>, filter->SetPadBound(Margin))
CUDASEG_STOCK_TEST(Paste,
                   itk::PasteImageFilter<Floats>,
                   filter->SetSourceImage(input),
                   filter->SetSourceRegion(Part),
                   filter->SetDestinationIndex({ { 12, 7 } }))
CUDASEG_STOCK_TEST(PermuteAxes,
                   itk::PermuteAxesImageFilter<Floats>,
                   filter->SetOrder(itk::FixedArray<unsigned int, 2>(std::array{ 1U, 0U })))
CUDASEG_STOCK_TEST(RegionOfInterest, OnFloats<itk::RegionOfInterestImageFilter>, filter->SetRegionOfInterest(Part))
CUDASEG_STOCK_TEST(Resample, Resample, filter->SetSize({ { 15, 12 } }))
CUDASEG_STOCK_TEST(Shrink, OnFloats<itk::ShrinkImageFilter>, filter->SetShrinkFactors(2))
CUDASEG_STOCK_TEST(Slice, OnFloats<itk::SliceImageFilter>, filter->SetStep(3))
CUDASEG_STOCK_TEST(Streaming, OnFloats<itk::StreamingImageFilter>, filter->SetNumberOfStreamDivisions(6))
CUDASEG_STOCK_TEST(WrapPad, OnFloats<itk::WrapPadImageFilter>, filter->SetPadBound(Margin))
} // namespace
} // namespace cudaseg::test
