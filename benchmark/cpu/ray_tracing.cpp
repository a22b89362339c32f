// SPDX-License-Identifier: Apache-2.0

// Ray tracing beside ITK's SLIC, and by stage, on a mosaic of the JPEG photographs that are given.
#include "cpu/bench.h"
#include "ray_tracing/features/reading.h"
#include "cudaseg/runtime/parallel.h"
#include "itkCudaRayTracedSegmentationImageFilter.h"
#include "itkImageFileReader.h"
#include "itkJPEGImageIO.h"
#include "itkSLICImageFilter.h"

#include <array>
#include <cstdio>
#include <random>

namespace cudaseg::bench
{
namespace
{
using Photograph = itk::Image<itk::RGBPixel<uint8_t>, 2>;

/** Their corners side by side at their own scale, as often as it takes. Null, with a message, if there are none. */
Photograph::Pointer
Mosaic(const Volumes & files, int64_t side)
{
  constexpr int64_t                Tile = 320;
  std::vector<Photograph::Pointer> tiles;
  for (const auto & path : files)
  {
    if (path.extension() == ".jpg")
    {
      const auto reader = itk::ImageFileReader<Photograph>::New();
      reader->SetImageIO(itk::JPEGImageIO::New());
      reader->SetFileName(path.string());
      reader->Update();
      if (reader->GetOutput()->GetBufferedRegion().IsInside(Photograph::IndexType{ Tile - 1, Tile - 1 }))
      {
        tiles.emplace_back(reader->GetOutput());
      }
    }
  }
  if (tiles.empty())
  {
    std::puts("ray tracing: skipped, since no file is a .jpg of 320 pixels a side or more");
    return nullptr;
  }
  auto mosaic = Photograph::New();
  mosaic->SetRegions(Photograph::SizeType::Filled(side));
  mosaic->Allocate();
  for (int64_t y = 0; y < side; ++y)
  {
    for (int64_t x = 0; x < side; ++x)
    {
      const size_t tile = (y / Tile * DivideUp(side, Tile) + x / Tile) % tiles.size();
      mosaic->SetPixel({ x, y }, tiles[tile]->GetPixel({ x % Tile, y % Tile }));
    }
  }
  return mosaic;
}

/** With our own conversion to CIELAB, since ITK has none. */
void
RunSlic(const Photograph & photograph, unsigned spacing)
{
  using Lab = itk::Image<itk::Vector<float, 3>, 2>;
  const auto lab = Lab::New();
  lab->SetRegions(photograph.GetBufferedRegion());
  lab->Allocate();
  Context    context({ Backend::Cpu, 0, -1, {}, nullptr });
  const auto pixels = static_cast<int64_t>(photograph.GetBufferedRegion().GetNumberOfPixels());
  ParallelRanges(context,
                 pixels,
                 1 << 16,
                 [from = photograph.GetBufferPointer(), to = lab->GetBufferPointer()](int64_t begin, int64_t end) {
                   std::transform(from + begin, from + end, to + begin, [](const auto & rgb) {
                     const auto [l, a, b] = ray_tracing::LabOf(rgb[0] / 255.0F, rgb[1] / 255.0F, rgb[2] / 255.0F);
                     return Lab::PixelType(std::array<float, 3>{ l, a, b }.data());
                   });
                 });
  const auto slic = itk::SLICImageFilter<Lab, itk::Image<uint32_t, 2>>::New();
  slic->SetInput(lab);
  slic->SetSuperGridSize(spacing);
  slic->Update();
}

void
BesideSlic(const Volumes & files)
{
  std::puts("\n| Side | ITK's SLIC, ms | Sparse, ms | SLIC / sparse | Merged, ms | SLIC / merged |\n| --- | --: | --: "
            "| --: | --: | --: |");
  for (const int side : { 1024, 2048, 4096 })
  {
    const auto image = Mosaic(files, side);
    if (!image)
    {
      return;
    }
    const auto ours = [&](RayOutput output, int spacing) {
      return UpdateSeconds([&] {
        auto filter = Ours<itk::CudaRayTracedSegmentationImageFilter<Photograph>>(image);
        filter->SetOutputKind(output);
        filter->SetSeedSpacing(spacing);
        return filter;
      });
    };
    const double peer = Seconds([&] { RunSlic(*image, 16); });
    const double sparse = ours(RayOutput::Sparse, 16);
    const double merged = ours(RayOutput::Merged, RayOptions{}.seedSpacing);
    std::printf("| %d | %.0f | %.1f | %.0f | %.1f | %.1f |\n",
                side,
                peer * 1e3,
                sparse * 1e3,
                peer / sparse,
                merged * 1e3,
                peer / merged);
  }
}

/** The stages of the median frame of a video. */
RayResult::Seconds
TimeFrames(const Shape & shape, const uint8_t * colours, const RayOptions & options)
{
  Context                         context({ Backend::Cpu, 0, -1, {}, nullptr });
  RayTracer                       tracer;
  std::vector<uint32_t>           labels(shape.Count());
  std::vector<RayResult::Seconds> frames;
  const auto run = [&] { return tracer.Segment(context, { colours, 3, true }, shape, options, labels.data()).seconds; };
  run();
  Seconds([&] { frames.push_back(run()); });
  std::sort(frames.begin(), frames.end(), [](const auto & a, const auto & b) { return a.Total() < b.Total(); });
  return frames[frames.size() / 2];
}

void
ByStage(const Volumes & files)
{
  std::puts(
    "\n| Side | Spacing | Flux, ms | Net | Labelling | Merging | All |\n| --- | --: | --: | --: | --: | --: | --: |");
  for (int side = 256; side <= 8192; side *= 2)
  {
    const auto image = Mosaic(files, side);
    if (!image)
    {
      return;
    }
    for (const int spacing : { 4, 16 })
    {
      const auto time = TimeFrames({ side, side }, image->GetBufferPointer()->data(), { RayOutput::Merged, spacing });
      std::printf("| %d | %d | %.2f | %.2f | %.2f | %.2f | %.2f |\n",
                  side,
                  spacing,
                  time.flux * 1e3,
                  time.net * 1e3,
                  time.labelling * 1e3,
                  time.merging * 1e3,
                  time.Total() * 1e3);
    }
  }
}

void
OnHardFrames(const Volumes & /* files */)
{
  std::puts("\n| Nanoseconds a pixel | Spacing | 641 × 479 | 2564 × 1916 |\n| --- | --: | --: | --: |");
  for (const bool isNoise : { false, true })
  {
    for (const int spacing : { 1, 8, 50 })
    {
      std::printf("| %s | %d |", isNoise ? "Pure noise" : "Constant", spacing);
      for (const Shape shape : { Shape{ 641, 479 }, Shape{ 2564, 1916 } })
      {
        std::vector<uint8_t> colours(shape.Count() * 3);
        std::generate(colours.begin(), colours.end(), [&, random = std::minstd_rand(1)]() mutable {
          return isNoise ? random() >> 8 : 99;
        });
        std::printf(" %.1f |",
                    TimeFrames(shape, colours.data(), { RayOutput::Merged, spacing }).Total() * 1e9 /
                      static_cast<double>(shape.Count()));
      }
      std::puts("");
    }
  }
}

const Section g_Slic("raytrace", BesideSlic);
const Section g_Stages("raytrace-stages", ByStage);
const Section g_OnHardFrames("raytrace-scaling", OnHardFrames);
} // namespace
} // namespace cudaseg::bench
