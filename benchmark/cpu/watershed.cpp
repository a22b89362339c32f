// SPDX-License-Identifier: Apache-2.0
#include "cpu/bench.h"
#include "itkCudaGradientMagnitudeGaussianImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"
#include "itkMorphologicalWatershedImageFilter.h"
#include "support/reliefs.h"
#include "support/volumes.h"

#include <cstdio>

namespace cudaseg::bench
{
namespace
{
using Floats = itk::Image<float, 3>;
using Shorts = itk::Image<int16_t, 3>;
using Labels = itk::Image<uint32_t, 3>;

Floats::Pointer
GradientOf(const Shorts * volume)
{
  const auto filter = Ours<itk::CudaGradientMagnitudeGaussianImageFilter<Shorts>>(volume);
  filter->Update();
  return filter->GetOutput();
}

template <typename TImage>
void
CompareWithItk(const std::string & name, const TImage * relief)
{
  const size_t voxels = relief->GetPixelContainer()->Size();
  const auto   make = [&] { return Ours<itk::CudaStreamedWatershedImageFilter<TImage>>(relief); };
  const auto   peer = itk::MorphologicalWatershedImageFilter<TImage, Labels>::New();
  peer->SetInput(relief);
  peer->MarkWatershedLineOff();
  const double peerSeconds = Seconds([&] {
    peer->Modified();
    peer->Update();
  });
  const double ourSeconds = UpdateSeconds(make);

  const auto ours = make();
  ours->Update();
  const uint32_t * theirs = peer->GetOutput()->GetBufferPointer();
  const uint32_t * labels = ours->GetOutput()->GetBufferPointer();
  size_t           agreeing = 0;
  for (size_t i = 0; i < voxels; ++i)
  {
    agreeing += labels[i] == theirs[i] ? 1 : 0;
  }
  char remark[100];
  std::snprintf(remark,
                sizeof(remark),
                "%lu basins, ITK %u; %.3f%% of voxels equal",
                ours->GetNumberOfLabels(),
                *std::max_element(theirs, theirs + voxels),
                100.0 * agreeing / voxels);
  Compare(name, ourSeconds, peerSeconds, voxels * sizeof(uint32_t), remark);
}

void
RunBesideItk(const Volumes & volumes)
{
  PrintComparisonHeader("Watershed");
  for (const auto & path : volumes)
  {
    const auto volume = test::ReadVolume<int16_t>(path);
    CompareWithItk("Gradient of " + NameOf(path), GradientOf(volume).GetPointer());
    CompareWithItk("Raw " + NameOf(path), volume.GetPointer());
  }
}

void
RunVariants(const Volumes & volumes)
{
  std::printf(
    "\n| Watershed of the gradient | Back end | Descent | Face, ms | Full, ms |\n| --- | --- | --- | --: | --: |\n");
  for (const auto & path : volumes)
  {
    const auto relief = GradientOf(test::ReadVolume<int16_t>(path));
    for (const Backend backend : { Backend::Cpu, Backend::Cuda })
    {
      if (backend == Backend::Cuda && GetCudaStatus().devices.empty())
      {
        continue;
      }
      for (const Descent descent : { Descent::PointerJumping, Descent::PathFollowing })
      {
        const auto milliseconds = [&](bool full) {
          return 1e3 * UpdateSeconds([&] {
                   auto filter = Ours<itk::CudaStreamedWatershedImageFilter<Floats>>(relief, backend);
                   filter->SetDescent(descent);
                   filter->SetFullyConnected(full);
                   return filter;
                 });
        };
        std::printf("| %s | %s | %s | %.1f | %.1f |\n",
                    NameOf(path).c_str(),
                    ToString(backend),
                    descent == Descent::PointerJumping ? "pointer jumping" : "path following",
                    milliseconds(false),
                    milliseconds(true));
      }
    }
  }
}

struct Cost
{
  double megavoxels;
  double nanoseconds;
  double extraBytes;
};

template <typename T>
Cost
CostPerVoxel(const std::vector<T> & relief, const Shape & shape)
{
  const auto run = [&] {
    EmptyPool();
    Context context(
      { Backend::Cpu, static_cast<int>(itk::MultiThreaderBase::GetGlobalDefaultNumberOfThreads()), -1, {}, nullptr });
    const Buffer<uint32_t> labels(context, shape.Count());
    Watershed(context, relief.data(), nullptr, labels.Data(), shape);
  };
  const auto voxels = static_cast<double>(shape.Count());
  return { voxels / 1e6, Seconds(run) * 1e9 / voxels, static_cast<double>(PeakBytes(run)) / voxels - sizeof(uint32_t) };
}

void
PrintScaling(const std::string & name, const Cost & small, const Cost & large)
{
  std::printf("| %s | %.1f, %.1f | %.2f, %.2f | %.2f |\n",
              name.c_str(),
              small.megavoxels,
              large.megavoxels,
              small.nanoseconds,
              large.nanoseconds,
              large.extraBytes);
}

template <typename T>
void
ScaleByStacking(const std::string & name, const itk::Image<T, 3> * volume)
{
  const Shape          shape = itk::CudaExecution::ShapeOf(volume->GetBufferedRegion());
  const std::vector<T> once(volume->GetBufferPointer(), volume->GetBufferPointer() + shape.Count());
  std::vector<T>       stack;
  for (int copy = 0; copy < 10; ++copy)
  {
    stack.insert(stack.end(), once.begin(), once.end());
  }
  PrintScaling(name, CostPerVoxel(once, shape), CostPerVoxel(stack, { shape.nx, shape.ny, 10 * shape.nz }));
}

void
RunScaling(const Volumes & volumes)
{
  std::printf("\n| Watershed at two sizes | Mvoxel | ns a voxel | Extra bytes a voxel |\n| --- | --: | --: | --: |\n");
  for (const auto & path : volumes)
  {
    const auto volume = test::ReadVolume<int16_t>(path);
    ScaleByStacking("Gradient of " + NameOf(path), GradientOf(volume).GetPointer());
    ScaleByStacking("Raw " + NameOf(path), volume.GetPointer());
  }
  const Shape small{ 190, 190, 190 };
  const Shape large{ 410, 410, 410 };
  for (const uint8_t padding : { 0, 255 })
  {
    PrintScaling(padding == 0 ? "90% low padding" : "90% high padding",
                 CostPerVoxel(test::Padded(small, padding, 1), small),
                 CostPerVoxel(test::Padded(large, padding, 1), large));
  }
  PrintScaling("Spiral plateau",
               CostPerVoxel(test::SpiralPlateau<uint8_t>(2001), { 2001, 2001 }),
               CostPerVoxel(test::SpiralPlateau<uint8_t>(6329), { 6329, 6329 }));
  PrintScaling("Spiral valley",
               CostPerVoxel(test::SpiralValley(2001), { 2001, 2001 }),
               CostPerVoxel(test::SpiralValley(6329), { 6329, 6329 }));
}

const Section g_Sections[] = { { "watershed", RunBesideItk },
                               { "watershed-scaling", RunScaling },
                               { "watershed-variants", RunVariants } };
} // namespace
} // namespace cudaseg::bench
