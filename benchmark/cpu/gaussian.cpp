// SPDX-License-Identifier: Apache-2.0
#include "cpu/bench.h"
#include "itkCudaGradientMagnitudeGaussianImageFilter.h"
#include "itkCudaSmoothingGaussianImageFilter.h"
#include "itkGradientMagnitudeRecursiveGaussianImageFilter.h"
#include "itkSmoothingRecursiveGaussianImageFilter.h"
#include "support/volumes.h"

namespace cudaseg::bench
{
namespace
{
using Floats = itk::Image<float, 3>;

template <typename TOurs, typename TPeer>
void
CompareOn(const std::string & name, const Floats * volume)
{
  const double peer = UpdateSeconds([&] {
    auto filter = TPeer::New();
    filter->SetInput(volume);
    filter->SetSigma(1);
    return filter;
  });
  Compare(name,
          UpdateSeconds([&] { return Ours<TOurs>(volume); }),
          peer,
          volume->GetPixelContainer()->Size() * sizeof(float));
}

void
Run(const Volumes & volumes)
{
  PrintComparisonHeader("Gaussian, sigma 1 mm");
  for (const auto & path : volumes)
  {
    const auto volume = test::ReadVolume<float>(path);
    CompareOn<itk::CudaGradientMagnitudeGaussianImageFilter<Floats>,
              itk::GradientMagnitudeRecursiveGaussianImageFilter<Floats>>("Gradient of " + NameOf(path), volume);
    CompareOn<itk::CudaSmoothingGaussianImageFilter<Floats>, itk::SmoothingRecursiveGaussianImageFilter<Floats>>(
      "Smoothing of " + NameOf(path), volume);
  }
}

const Section g_Section("gaussian", Run);
} // namespace
} // namespace cudaseg::bench
