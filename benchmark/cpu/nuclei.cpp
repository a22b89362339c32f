// SPDX-License-Identifier: Apache-2.0

// Birth and death beside its sequential forms, on H&E tiles at 0.25 um that have NAME_labels.png beside them.
#include "cpu/bench.h"
#include "itkImageFileReader.h"
#include "itkPNGImageIO.h"
#include "itkRGBPixel.h"
#include "support/sequential_birth_death.h"

#include <cstdio>

namespace cudaseg::bench
{
namespace
{
constexpr int Seeds = 10;

struct Tile
{
  Shape                 shape;
  std::vector<uint8_t>  pixels;
  std::vector<uint32_t> truth;
};

template <typename TPixel, typename T>
Shape
ReadPng(const std::filesystem::path & path, std::vector<T> & values)
{
  const auto reader = itk::ImageFileReader<itk::Image<TPixel, 2>>::New();
  reader->SetImageIO(itk::PNGImageIO::New());
  reader->SetFileName(path.string());
  reader->Update();
  const auto   size = reader->GetOutput()->GetBufferedRegion().GetSize();
  const auto * first = reinterpret_cast<const T *>(reader->GetOutput()->GetBufferPointer());
  values.assign(first, first + size[0] * size[1] * reader->GetOutput()->GetNumberOfComponentsPerPixel());
  return { static_cast<int64_t>(size[0]), static_cast<int64_t>(size[1]) };
}

std::vector<uint32_t>
Label(const Tile & tile, NucleusEnergy energy, uint64_t seed, bool isSequential)
{
  Context               context({ Backend::Cpu, 0, -1, {}, nullptr });
  const NucleusSource   source = test::SourceOver(context, tile.shape, 3, tile.pixels.data());
  const NucleusOptions  options{ Stain::HE, energy, { 0.25, 0.25 }, 0, 0, 0.5, seed };
  std::vector<uint32_t> labels(tile.shape.Count());
  (isSequential ? test::FindWithSequentialDeath(context, source, options) : FindNuclei(context, source, options))
    .Paint(context, source, source.Whole(), labels.data());
  return labels;
}

/** Prints the mean time and F1 over the tiles, and the deviation of that F1 over the seeds. Returns the time. */
double
PrintRow(const char *                                                    name,
         const std::vector<Tile> &                                       tiles,
         int                                                             seeds,
         double                                                          ours,
         const std::function<std::vector<uint32_t>(const Tile &, int)> & label)
{
  const auto count = static_cast<double>(tiles.size());
  double     seconds = 0;
  double     sum = 0;
  double     squares = 0;
  for (int seed = 0; seed < seeds; ++seed)
  {
    double f1 = 0;
    for (const Tile & tile : tiles)
    {
      const auto start = std::chrono::steady_clock::now();
      const auto labels = label(tile, seed);
      seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count / seeds;
      f1 += test::F1(tile.truth, labels) / count;
    }
    sum += f1;
    squares += f1 * f1;
  }
  std::printf("| %s | %.3f | %.1f | %.3f | ", name, seconds, ours > 0 ? seconds / ours : 1, sum / seeds);
  seeds > 1 ? std::printf("%.3f |\n", std::sqrt((squares - sum * sum / seeds) / (seeds - 1))) : std::printf("|\n");
  return seconds;
}

void
Run(const Volumes & files)
{
  std::vector<Tile> tiles;
  for (const auto & path : files)
  {
    if (const auto truth = path.parent_path() / (path.stem().string() + "_labels.png"); std::filesystem::exists(truth))
    {
      Tile & tile = tiles.emplace_back();
      tile.shape = ReadPng<itk::RGBPixel<uint8_t>>(path, tile.pixels);
      ReadPng<uint32_t>(truth, tile.truth);
    }
  }
  if (tiles.empty())
  {
    std::puts("\nnuclei: skipped, since no file is an H&E tile with NAME_labels.png beside it");
    return;
  }
  std::printf(
    "\n| %zu tiles | Seconds a tile | Times ours | F1 | Deviation over %d seeds |\n| --- | --: | --: | --: | --: |\n",
    tiles.size(),
    Seeds);
  const auto with = [](NucleusEnergy energy, bool isSequential) {
    return [=](const Tile & tile, int seed) { return Label(tile, energy, seed, isSequential); };
  };
  const double ours = PrintRow("Parallel death", tiles, Seeds, 0, with(NucleusEnergy::Combined, false));
  PrintRow("Sequential death", tiles, Seeds, ours, with(NucleusEnergy::Combined, true));
  PrintRow("Border energy, parallel death", tiles, Seeds, ours, with(NucleusEnergy::Border, false));
  PrintRow("Border energy, sequential death", tiles, Seeds, ours, with(NucleusEnergy::Border, true));
  PrintRow("The paper's sequential algorithm", tiles, 1, ours, [](const Tile & tile, int seed) {
    return test::OriginalBirthDeath(test::DarknessOf(tile.pixels), tile.shape.nx, 5, 24).Run(seed);
  });
}

const Section g_Section("nuclei", Run);
} // namespace
} // namespace cudaseg::bench
