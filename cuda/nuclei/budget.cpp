// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/nuclei/find_nuclei.h"
#include "nuclei/survey/large_nuclei.h"
#include "nuclei/survey/scale.h"
#include "nuclei/tiles/store.h"
#include "cudaseg/runtime/memory.h"

namespace cudaseg
{
namespace
{
using namespace nuclei;

double
TileSide(const NucleusOptions & options)
{
  return static_cast<double>(TileSize + 2 * HaloFor(options.stain));
}

/** The bytes that reading takes for a pixel: the copy that is read, one cut from that, and a flag for presence. */
uint64_t
ReadingBytes(uint64_t pixelBytes)
{
  return 2 * pixelBytes + 1;
}

/** The image's pixels in a working pixel, along an axis. It is `unknown` if their size is. */
double
RatioOf(const NucleusOptions & options, int axis, double unknown)
{
  return options.pixelSize[axis] > 0 ? WorkingPixel(options) / options.pixelSize[axis] : unknown;
}

/** What a search and its result take, beside the pixels that are read. */
uint64_t
WorkBytes(const NucleusSource & source, const NucleusOptions & options)
{
  const double width = static_cast<double>(source.width) / RatioOf(options, 0, 1);
  const double height = static_cast<double>(source.height) / RatioOf(options, 1, 1);
  const auto   side = [&](double length) { return std::min(length, TileSide(options)) + 2 * MapMargin; };

  // The most is held for tissue while the network runs, and for fluorescence during the process.
  const int    bytes = (options.stain != Stain::Fluorescence ? 29 : 25) + (source.hasProbability ? 4 : 0);
  const double tile = side(width) * side(height) * bytes;

  // A row of tiles, in a list that may just have doubled, if nuclei are as dense as in a lymph node.
  constexpr double PixelsForNucleus = 150;
  const double     pending = 3 * width * side(height) / PixelsForNucleus;
  const double     kept = std::min<double>(2 * width * height / PixelsForNucleus, 1.5 * Store::MostInMemory);
  return static_cast<uint64_t>(tile + (pending + kept) * sizeof(Record));
}

/** The fewest pixels that one read must be allowed, which cover at least one working row of a tile. */
int64_t
LeastRead(const NucleusSource & source, const NucleusOptions & options)
{
  const double pixels =
    TileSide(options) * RatioOf(options, 0, MostCoarsening) * (RatioOf(options, 1, MostCoarsening) + 3);
  return std::max<int64_t>(std::min(std::max<int64_t>(static_cast<int64_t>(pixels), 1 << 18), source.Whole().Count()),
                           1);
}
} // namespace

uint64_t
LeastNucleusBudget(const NucleusSource & source, const NucleusOptions & options, uint64_t pixelBytes)
{
  CheckNuclei(options, source);
  return WorkBytes(source, options) + LeastRead(source, options) * ReadingBytes(pixelBytes);
}

int64_t
LargestReadWithin(uint64_t budget, const NucleusSource & source, const NucleusOptions & options, uint64_t pixelBytes)
{
  if (const uint64_t least = LeastNucleusBudget(source, options, pixelBytes); budget < least)
  {
    throw BudgetError("a memory budget of " + DescribeBytes(budget) +
                        " is too small for finding nuclei in this image; allow " + DescribeBytes(least),
                      least);
  }
  return static_cast<int64_t>(
    std::min<uint64_t>((budget - WorkBytes(source, options)) / ReadingBytes(pixelBytes), NucleusSource{}.largestRead));
}
} // namespace cudaseg
