// SPDX-License-Identifier: Apache-2.0
#include "cpu/bench.h"
#include "itkAbsImageFilter.h"
#include "itkAddImageFilter.h"
#include "itkBinaryThresholdImageFilter.h"
#include "itkCastImageFilter.h"
#include "itkCudaAbsImageFilter.h"
#include "itkCudaAddImageFilter.h"
#include "itkCudaBinaryThresholdImageFilter.h"
#include "itkCudaCastImageFilter.h"
#include "itkCudaDivideImageFilter.h"
#include "itkCudaMaskImageFilter.h"
#include "itkCudaMaximumImageFilter.h"
#include "itkCudaMinimumImageFilter.h"
#include "itkCudaMultiplyImageFilter.h"
#include "itkCudaRescaleIntensityImageFilter.h"
#include "itkCudaStatisticsImageFilter.h"
#include "itkCudaSubtractImageFilter.h"
#include "itkDivideImageFilter.h"
#include "itkMaskImageFilter.h"
#include "itkMaximumImageFilter.h"
#include "itkMinimumImageFilter.h"
#include "itkMultiplyImageFilter.h"
#include "itkRescaleIntensityImageFilter.h"
#include "itkStatisticsImageFilter.h"
#include "itkSubtractImageFilter.h"
#include "support/volumes.h"

namespace cudaseg::bench
{
namespace
{
using Bytes = itk::Image<uint8_t, 3>;
using Shorts = itk::Image<int16_t, 3>;
using Floats = itk::Image<float, 3>;

/** Times two filter templates on the same image types. The copy is of the input. */
template <template <typename...> class TOurs,
          template <typename...> class TPeer,
          typename... TOthers,
          typename TImage,
          typename TSetUp>
void
CompareOn(const std::string & name, const TImage * image, const TSetUp & setUp)
{
  const double peer = UpdateSeconds([&] {
    auto filter = TPeer<TImage, TOthers...>::New();
    filter->SetInput(image);
    setUp(*filter);
    return filter;
  });
  const double ours = UpdateSeconds([&] {
    auto filter = Ours<TOurs<TImage, TOthers...>>(image);
    setUp(*filter);
    return filter;
  });
  Compare(name, ours, peer, image->GetPixelContainer()->Size() * sizeof(typename TImage::PixelType));
}

template <typename TImage, typename TOther>
void
CompareAll(const std::filesystem::path & path, const std::string & type, const std::string & otherType)
{
  const auto        first = test::ReadVolume<typename TImage::PixelType>(path);
  const auto        second = test::ReadVolume<typename TImage::PixelType>(path);
  const auto        mask = test::ReadVolume<uint8_t>(path);
  const TImage *    image = first;
  const std::string of = ", " + NameOf(path) + " as " + type;
  const auto        defaults = [](auto &) {};
  const auto        withImage = [&](auto & filter) { filter.SetInput2(second); };
  const auto        withConstant = [](auto & filter) { filter.SetConstant(3); };
  CompareOn<itk::CudaAddImageFilter, itk::AddImageFilter, TImage, TImage>("Add" + of, image, withImage);
  CompareOn<itk::CudaSubtractImageFilter, itk::SubtractImageFilter, TImage, TImage>("Subtract" + of, image, withImage);
  CompareOn<itk::CudaMultiplyImageFilter, itk::MultiplyImageFilter, TImage, TImage>(
    "Multiply by 3" + of, image, withConstant);
  CompareOn<itk::CudaDivideImageFilter, itk::DivideImageFilter, TImage, TImage>("Divide" + of, image, withImage);
  CompareOn<itk::CudaMaximumImageFilter, itk::MaximumImageFilter, TImage, TImage>("Maximum" + of, image, withImage);
  CompareOn<itk::CudaMinimumImageFilter, itk::MinimumImageFilter, TImage, TImage>(
    "Minimum with 3" + of, image, withConstant);
  CompareOn<itk::CudaAbsImageFilter, itk::AbsImageFilter, TImage>("Abs" + of, image, defaults);
  CompareOn<itk::CudaCastImageFilter, itk::CastImageFilter, TOther>("Cast to " + otherType + of, image, defaults);
  CompareOn<itk::CudaRescaleIntensityImageFilter, itk::RescaleIntensityImageFilter, Bytes>(
    "Rescale to uint8" + of, image, defaults);
  CompareOn<itk::CudaBinaryThresholdImageFilter, itk::BinaryThresholdImageFilter, Bytes>(
    "Threshold" + of, image, [](auto & filter) { filter.SetLowerThreshold(60); });
  CompareOn<itk::CudaMaskImageFilter, itk::MaskImageFilter, Bytes>(
    "Mask" + of, image, [&](auto & filter) { filter.SetMaskImage(mask); });
  CompareOn<itk::CudaStatisticsImageFilter, itk::StatisticsImageFilter>("Statistics" + of, image, defaults);
}

void
Run(const Volumes & volumes)
{
  PrintComparisonHeader("Pointwise filters and statistics");
  for (const auto & path : volumes)
  {
    CompareAll<Shorts, Floats>(path, "int16", "float");
    CompareAll<Floats, Shorts>(path, "float", "int16");
  }
}

const Section g_Section("pointwise", Run);
} // namespace
} // namespace cudaseg::bench
