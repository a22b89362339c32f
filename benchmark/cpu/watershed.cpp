// SPDX-License-Identifier: Apache-2.0
#include "cpu/bench.h"
#include "itkCudaGradientMagnitudeGaussianImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"
#include "itkMorphologicalWatershedImageFilter.h"
#include "support/reliefs.h"
#include "support/volumes.h"

#include <cstdio>
#include <numeric>
#include <set>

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

/** `setUp` gives our filter the peer's parameters. */
template <typename TImage, typename TPeer, typename TSetUp>
void
CompareWith(const std::string & name, const TImage * relief, const TPeer & peer, const TSetUp & setUp)
{
  const size_t voxels = relief->GetPixelContainer()->Size();
  const auto   make = [&] {
    auto filter = Ours<itk::CudaStreamedWatershedImageFilter<TImage>>(relief);
    setUp(*filter);
    return filter;
  };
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
  // Merged regions are numbered by different minima, so each of ours is held to the one that it overlaps most.
  std::map<std::pair<uint32_t, uint32_t>, size_t> overlaps;
  for (size_t i = 0; i < voxels; ++i)
  {
    ++overlaps[{ labels[i], theirs[i] }];
  }
  std::vector<size_t> agreeing(ours->GetLargestLabel() + 1);
  std::set<uint32_t>  theirLabels;
  for (const auto & [pair, count] : overlaps)
  {
    theirLabels.insert(pair.second);
    if (ours->GetLevel() > 0 || pair.first == pair.second)
    {
      agreeing[pair.first] = std::max(agreeing[pair.first], count);
    }
  }
  char remark[100];
  std::snprintf(remark,
                sizeof(remark),
                "%lu regions, ITK %zu; %.3f%% of voxels agree",
                ours->GetNumberOfLabels(),
                theirLabels.size(),
                100.0 * std::accumulate(agreeing.begin(), agreeing.end(), 0.0) / voxels);
  Compare(name, ourSeconds, peerSeconds, voxels * sizeof(uint32_t), remark);
}

template <typename TImage>
void
CompareWithItk(const std::string & name, const TImage * relief, double level = 0)
{
  const auto peer = itk::MorphologicalWatershedImageFilter<TImage, Labels>::New();
  peer->SetLevel(static_cast<typename TImage::PixelType>(level));
  CompareWith(name, relief, peer, [&](auto & filter) { filter.SetLevel(level); });
}

void
RunMerging(const Volumes & volumes)
{
  PrintComparisonHeader("Merged watershed of the gradient");
  for (const auto & path : volumes)
  {
    const auto relief = GradientOf(test::ReadVolume<int16_t>(path));
    CompareWithItk(NameOf(path) + ", level 1", relief.GetPointer(), 1);
    for (const uint32_t count : { 300, 3000 })
    {
      const std::vector<uint32_t> values =
        test::RandomMarkers(itk::CudaExecution::ShapeOf(relief->GetBufferedRegion()), count, 1);
      const auto markers = Labels::New();
      markers->CopyInformation(relief);
      markers->SetRegions(relief->GetBufferedRegion());
      markers->Allocate();
      std::copy(values.begin(), values.end(), markers->GetBufferPointer());
      const auto peer = itk::MorphologicalWatershedFromMarkersImageFilter<Floats, Labels>::New();
      peer->SetMarkerImage(markers);
      CompareWith(NameOf(path) + ", " + std::to_string(count) + " markers",
                  relief.GetPointer(),
                  peer,
                  [&](auto & filter) { filter.SetMarkerImage(markers); });
    }
  }
}

void
RunOptions(const Volumes & volumes)
{
  using Filter = itk::CudaStreamedWatershedImageFilter<Floats>;
  const std::pair<const char *, void (*)(Filter &)> options[] = {
    { "Plain", [](Filter &) {} },
    { "By slope", [](Filter & filter) { filter.UseImageSpacingOn(); } },
    { "Lines", [](Filter & filter) { filter.MarkWatershedLineOn(); } },
    { "Level 1", [](Filter & filter) { filter.SetLevel(1); } }
  };
  std::printf(
    "\n| Watershed of the gradient | In memory, ms | Slabs of 32, ms | Slabs of 8, ms |\n| --- | --: | --: | --: |\n");
  for (const auto & path : volumes)
  {
    const auto relief = GradientOf(test::ReadVolume<int16_t>(path));
    for (const auto & option : options)
    {
      const auto milliseconds = [&](int depth) {
        return 1e3 * UpdateSeconds([&] {
                 auto filter = Ours<Filter>(relief);
                 filter->SetSlabDepth(depth);
                 option.second(*filter);
                 return filter;
               });
      };
      std::printf("| %s, %s | %.1f | %.1f | %.1f |\n",
                  NameOf(path).c_str(),
                  option.first,
                  milliseconds(0),
                  milliseconds(32),
                  milliseconds(8));
    }
    const auto slider = Ours<Filter>(relief);
    slider->SetLevel(1);
    slider->Update();
    std::printf("| %s, another level | %.1f | | |\n", NameOf(path).c_str(), 1e3 * Seconds([&] {
                                                                              slider->SetLevel(3 - slider->GetLevel());
                                                                              slider->Update();
                                                                            }));
  }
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
                               { "watershed-merging", RunMerging },
                               { "watershed-options", RunOptions },
                               { "watershed-scaling", RunScaling },
                               { "watershed-variants", RunVariants } };
} // namespace
} // namespace cudaseg::bench
