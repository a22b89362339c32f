// SPDX-License-Identifier: Apache-2.0
#include "cpu/bench.h"
#include "itkBinaryDilateImageFilter.h"
#include "itkBinaryErodeImageFilter.h"
#include "itkCudaBinaryDilateImageFilter.h"
#include "itkCudaBinaryErodeImageFilter.h"
#include "itkCudaGrayscaleDilateImageFilter.h"
#include "itkFlatStructuringElement.h"
#include "itkGrayscaleDilateImageFilter.h"
#include "support/masks.h"
#include "support/volumes.h"

namespace cudaseg::bench
{
namespace
{
using Bytes = itk::Image<uint8_t, 3>;
using Shorts = itk::Image<int16_t, 3>;
using Flat = itk::FlatStructuringElement<3>;
using Algorithm = itk::MathematicalMorphologyEnums::Algorithm;

template <typename TFilter, typename TImage>
double
OurSeconds(const TImage * image, const Flat & kernel)
{
  return UpdateSeconds([&] {
    auto filter = Ours<TFilter>(image);
    filter->SetKernel(kernel);
    return filter;
  });
}

template <typename TFilter, typename TImage>
typename TFilter::Pointer
Peer(const TImage * image, const Flat & kernel)
{
  auto filter = TFilter::New();
  filter->SetInput(image);
  filter->SetKernel(kernel);
  return filter;
}

/** Erosion runs the same code as dilation, in ITK as here. */
void
CompareGrey(const std::string & name, const Shorts * image, const Flat & kernel)
{
  std::map<std::string, Algorithm> algorithms{ { "anchor", Algorithm::ANCHOR }, { "van Herk", Algorithm::VHGW } };
  if (!kernel.GetDecomposable())
  {
    algorithms = { { "histogram", Algorithm::HISTO } };
  }
  if (kernel.GetRadius(0) <= 3)
  {
    algorithms["basic"] = Algorithm::BASIC;
  }
  std::map<double, std::string> times;
  for (const auto & algorithm : algorithms)
  {
    times[UpdateSeconds([&] {
      auto filter = Peer<itk::GrayscaleDilateImageFilter<Shorts, Shorts, Flat>>(image, kernel);
      filter->SetAlgorithm(algorithm.second);
      return filter;
    })] = algorithm.first;
  }
  Compare("Grey dilation of " + name,
          OurSeconds<itk::CudaGrayscaleDilateImageFilter<Shorts, Shorts, Flat>>(image, kernel),
          times.begin()->first,
          image->GetPixelContainer()->Size() * sizeof(int16_t),
          "ITK's fastest: " + times.begin()->second);
}

template <template <typename...> class TOurs, template <typename...> class TPeer>
void
CompareBinary(const std::string & name, const Bytes * mask, const Flat & kernel)
{
  Compare(name,
          OurSeconds<TOurs<Bytes, Bytes, Flat>>(mask, kernel),
          UpdateSeconds([&] { return Peer<TPeer<Bytes, Bytes, Flat>>(mask, kernel); }),
          mask->GetPixelContainer()->Size());
}

void
Run(const Volumes & volumes)
{
  PrintComparisonHeader("Morphology: int16, and the voxels above the 70th percentile");
  const auto radius = Flat::RadiusType::Filled;
  for (const auto & path : volumes)
  {
    const auto        volume = test::ReadVolume<int16_t>(path);
    const auto        mask = test::AbovePercentile(*volume, 70);
    const std::string name = NameOf(path);
    for (const int r : { 1, 5, 25 })
    {
      CompareGrey(name + ", box of radius " + std::to_string(r), volume, Flat::Box(radius(r)));
    }
    for (const int r : { 1, 3 })
    {
      const std::string ball = name + ", ball of radius " + std::to_string(r);
      const Flat        kernel = Flat::Ball(radius(r));
      CompareGrey(ball, volume, kernel);
      CompareBinary<itk::CudaBinaryDilateImageFilter, itk::BinaryDilateImageFilter>(
        "Binary dilation of " + ball, mask, kernel);
      CompareBinary<itk::CudaBinaryErodeImageFilter, itk::BinaryErodeImageFilter>(
        "Binary erosion of " + ball, mask, kernel);
    }
  }
}

const Section g_Section("morphology", Run);
} // namespace
} // namespace cudaseg::bench
