// SPDX-License-Identifier: Apache-2.0
#include "cpu/bench.h"
#include "itkConnectedComponentImageFilter.h"
#include "itkCudaConnectedComponentImageFilter.h"
#include "itkCudaRelabelComponentImageFilter.h"
#include "itkCudaSignedMaurerDistanceMapImageFilter.h"
#include "itkRelabelComponentImageFilter.h"
#include "itkSignedMaurerDistanceMapImageFilter.h"
#include "support/masks.h"
#include "support/volumes.h"

namespace cudaseg::bench
{
namespace
{
using Bytes = itk::Image<uint8_t, 3>;
using Floats = itk::Image<float, 3>;
using Labels = itk::Image<uint32_t, 3>;
using Components = itk::CudaConnectedComponentImageFilter<Bytes, Labels>;
using PeerComponents = itk::ConnectedComponentImageFilter<Bytes, Labels>;

template <typename TOurs, typename TPeer, typename TImage, typename TSet>
void
CompareOn(const std::string & name, const TImage * image, const TSet & set)
{
  const double ours = UpdateSeconds([&] {
    auto filter = Ours<TOurs>(image);
    set(*filter);
    return filter;
  });
  const double peer = UpdateSeconds([&] {
    auto filter = TPeer::New();
    filter->SetInput(image);
    set(*filter);
    return filter;
  });
  Compare(name, ours, peer, image->GetPixelContainer()->Size() * sizeof(typename TOurs::OutputPixelType));
}

void
Run(const Volumes & volumes)
{
  PrintComparisonHeader("Objects: the voxels above a percentile");
  const auto defaults = [](const auto &) {};
  for (const auto & path : volumes)
  {
    const auto volume = test::ReadVolume<float>(path);
    for (const int percentile : { 70, 99 })
    {
      const std::string name = NameOf(path) + ", " + std::to_string(percentile);
      const auto        mask = test::AbovePercentile(*volume, percentile);
      CompareOn<itk::CudaSignedMaurerDistanceMapImageFilter<Bytes, Floats>,
                itk::SignedMaurerDistanceMapImageFilter<Bytes, Floats>>(
        "Distance map of " + name, mask.GetPointer(), defaults);
      CompareOn<Components, PeerComponents>("Components of " + name, mask.GetPointer(), defaults);
      CompareOn<Components, PeerComponents>(
        "Fully connected components of " + name, mask.GetPointer(), [](auto & filter) { filter.FullyConnectedOn(); });
      const auto components = Ours<Components>(mask);
      components->Update();
      CompareOn<itk::CudaRelabelComponentImageFilter<Labels, Labels>, itk::RelabelComponentImageFilter<Labels, Labels>>(
        "Relabelling of " + name, components->GetOutput(), defaults);
    }
  }
}

const Section g_Section("objects", Run);
} // namespace
} // namespace cudaseg::bench
