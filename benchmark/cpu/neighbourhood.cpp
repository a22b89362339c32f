// SPDX-License-Identifier: Apache-2.0
#include "cpu/bench.h"
#include "itkBoxMeanImageFilter.h"
#include "itkConvolutionImageFilter.h"
#include "itkCudaConvolutionImageFilter.h"
#include "itkCudaMeanImageFilter.h"
#include "itkCudaMedianImageFilter.h"
#include "itkFlatStructuringElement.h"
#include "itkMedianImageFilter.h"
#include "itkRankImageFilter.h"
#include "support/volumes.h"

namespace cudaseg::bench
{
namespace
{
constexpr size_t Slices = 16;

template <typename TFilter, typename TImage, typename TSetUp>
double
SecondsOf(const TImage * volume, const TSetUp & setUp)
{
  return UpdateSeconds([&] {
    auto filter = TFilter::New();
    filter->SetInput(volume);
    setUp(filter);
    return filter;
  });
}

template <typename TOurs, typename TImage, typename TSetUp>
void
CompareWith(const std::string & name, const TImage * volume, const TSetUp & setUp, double peer, const char * remark)
{
  const auto make = [&] {
    auto filter = Ours<TOurs>(volume);
    setUp(filter);
    return filter;
  };
  const auto once = make();
  once->Update();
  const size_t bytes = once->GetOutput()->GetBufferedRegion().GetNumberOfPixels() * sizeof(typename TImage::PixelType);
  Compare(name, UpdateSeconds(make), peer, bytes, remark);
}

template <typename T>
void
CompareOn(const std::filesystem::path & path, const std::string & type)
{
  using Image = itk::Image<T, 3>;
  using Kernel = itk::Image<float, 3>;
  const auto    owner = test::ReadVolume<T>(path);
  const Image * volume = owner;
  const auto    name = [&](const char * filter, int radius) {
    return filter + (" of " + NameOf(path)) + ", " + type + ", radius " + std::to_string(radius);
  };
  for (const int radius : { 1, 5, 20 })
  {
    const auto   setUp = [&](const auto & filter) { filter->SetRadius(radius); };
    const double peer = SecondsOf<itk::BoxMeanImageFilter<Image, Image>>(volume, setUp);
    CompareWith<itk::CudaMeanImageFilter<Image>>(name("Mean", radius), volume, setUp, peer, "BoxMean");
  }
  for (const int radius : { 1, 2, 5 })
  {
    // ITK takes minutes for larger boxes, so both filter the central slices only.
    auto part = volume->GetLargestPossibleRegion();
    if (radius > 1 && part.GetSize(2) > Slices)
    {
      part.SetIndex(2, part.GetIndex(2) + static_cast<int64_t>(part.GetSize(2) - Slices) / 2);
      part.SetSize(2, Slices);
    }
    const auto setUp = [&](const auto & filter) {
      filter->SetRadius(radius);
      filter->GetOutput()->SetRequestedRegion(part);
    };
    // Rank slides a histogram, which is an array for 8 bits and otherwise a tree.
    const double median = SecondsOf<itk::MedianImageFilter<Image, Image>>(volume, setUp);
    const double rank = SecondsOf<itk::RankImageFilter<Image, Image>>(volume, setUp);
    CompareWith<itk::CudaMedianImageFilter<Image>>(name(radius > 1 ? "Median of 16 slices" : "Median", radius),
                                                   volume,
                                                   setUp,
                                                   std::min(median, rank),
                                                   rank < median ? "Rank" : "Median");
  }
  if constexpr (std::is_same_v<T, float>)
  {
    for (const int radius : { 1, 3 })
    {
      const auto kernel = Kernel::New();
      kernel->SetRegions(Kernel::SizeType::Filled(2 * radius + 1));
      kernel->Allocate();
      kernel->FillBuffer(0.25F);
      const auto   setUp = [&](const auto & filter) { filter->SetKernelImage(kernel); };
      const double peer = SecondsOf<itk::ConvolutionImageFilter<Image>>(volume, setUp);
      CompareWith<itk::CudaConvolutionImageFilter<Image>>(
        name("Convolution", radius), volume, setUp, peer, "Convolution");
    }
  }
}

void
Run(const Volumes & volumes)
{
  PrintComparisonHeader("Mean, median and convolution");
  for (const auto & path : volumes)
  {
    const auto pixels = test::ReadVolume<float>(path);
    const auto [lowest, highest] =
      std::minmax_element(pixels->GetBufferPointer(), pixels->GetBufferPointer() + pixels->GetPixelContainer()->Size());
    if (*lowest >= 0 && *highest <= 255)
    {
      CompareOn<uint8_t>(path, "uint8");
    }
    else
    {
      CompareOn<int16_t>(path, "int16");
    }
    CompareOn<float>(path, "float");
  }
}

const Section g_Section("neighbourhood", Run);
} // namespace
} // namespace cudaseg::bench
