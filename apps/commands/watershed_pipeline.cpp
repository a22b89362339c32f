// SPDX-License-Identifier: Apache-2.0
#include "commands/watershed_pipeline.h"

#include "common/console.h"

#include "itkCudaGradientMagnitudeGaussianImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"

namespace cudaseg::app
{
namespace
{

template <typename T>
using Volume = itk::Image<T, 3>;

/** An ITK image on the same samples. The filters use only its spacing, so origin and direction stay behind. */
template <typename T>
typename Volume<T>::Pointer
Borrow(const Image & image, const Geometry & geometry)
{
  auto volume = Volume<T>::New();
  volume->SetRegions(itk::Size<3>{ { geometry.size[0], geometry.size[1], geometry.size[2] } });
  volume->SetSpacing(geometry.spacing.data());
  volume->GetPixelContainer()->SetImportPointer(image.Data<T>(), image.SampleCount(), false);
  return volume;
}

void
ShowProgressOf(itk::ProcessObject & filter, const char * stage, double from, double to)
{
  filter.AddObserver(itk::ProgressEvent(), [&filter, stage, from, to](const itk::EventObject &) {
    ShowProgress(stage, from + (to - from) * filter.GetProgress());
  });
}

struct Request
{
  const Geometry &             geometry;
  const std::optional<Image> & mask;
  const WatershedSettings &    settings;
  double                       progressStart;
};

template <typename TLabel, typename TRelief>
Segmentation
FloodInto(const Volume<TRelief> * relief, const Request & request)
{
  const auto watershed = itk::CudaStreamedWatershedImageFilter<Volume<TRelief>, Volume<TLabel>>::New();
  watershed->SetInput(relief);
  watershed->SetFullyConnected(request.settings.fullyConnected);
  if (request.mask)
  {
    watershed->SetMaskImage(Borrow<std::uint8_t>(*request.mask, request.geometry));
  }
  ShowProgressOf(*watershed, "watershed", request.progressStart, ComputeEnd);
  watershed->Update();

  Segmentation result{ {}, watershed->GetNumberOfLabels(), watershed->GetLastBackend(), watershed->GetBackendNote() };
  const typename Volume<TLabel>::Pointer labels = watershed->GetOutput();
  result.labels.geometry = request.geometry;
  result.labels.type = request.settings.labelType;
  // The deleter's only job is to own the ITK image.
  result.labels.samples.reset(labels->GetBufferPointer(), [labels](void *) {});
  return result;
}

template <typename TRelief>
Segmentation
Flood(const Volume<TRelief> * relief, const Request & request)
{
  return request.settings.labelType == SampleType::UInt64 ? FloodInto<std::uint64_t, TRelief>(relief, request)
                                                          : FloodInto<std::uint32_t, TRelief>(relief, request);
}

template <typename T>
Segmentation
Run(const Image & grey, Request request)
{
  const auto input = Borrow<T>(grey, grey.geometry);
  if (!request.settings.sigma)
  {
    return Flood<T>(input, request);
  }
  using Gradient = itk::CudaGradientMagnitudeGaussianImageFilter<Volume<T>>;
  const auto gradient = Gradient::New();
  gradient->SetInput(input);
  gradient->SetSigma(*request.settings.sigma);
  request.progressStart = ComputeStart + (ComputeEnd - ComputeStart) / 3;
  ShowProgressOf(*gradient, "gradient", ComputeStart, request.progressStart);
  // Updating only the last filter leaves the relief on the device.
  return Flood<typename Gradient::OutputImageType::PixelType>(gradient->GetOutput(), request);
}

} // namespace

Segmentation
RunWatershedPipeline(const Image & grey, const std::optional<Image> & mask, const WatershedSettings & settings)
{
  return VisitType(grey.type, [&](auto zero) -> Segmentation {
    using T = decltype(zero);
    if constexpr (std::is_same_v<T, std::int8_t> || (std::is_integral_v<T> && sizeof(T) == 8))
    {
      throw std::logic_error("the filters are not compiled for " + NameOf(grey.type));
    }
    else
    {
      return Run<T>(grey, { grey.geometry, mask, settings, ComputeStart });
    }
  });
}

} // namespace cudaseg::app
