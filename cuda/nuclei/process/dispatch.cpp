// SPDX-License-Identifier: Apache-2.0

#include "nuclei/process/detection.h"
#include "nuclei/network/layer.h"
#include "nuclei/painting/drawing.h"

namespace cudaseg::nuclei
{
Planes::Planes(Context & context, const Box & part, bool isColour, bool hasProbability)
  : box(part)
  , first(context, box.Count())
  , green(context, isColour ? box.Count() : 0)
  , blue(context, green.Count())
  , probability(context, hasProbability ? box.Count() : 0)
  , presence(context, box.Count())
{}

Planes::Planes(Context & context, const NucleusSource & source, Stain stain, const Grid & grid, const Box & part)
  : Planes(context, part, stain != Stain::Fluorescence, source.hasProbability)
{
  areCounts = ReadAndResample(
    context, source, { grid, box, first.Data(), green.Data(), blue.Data(), probability.Data(), presence.Data() });
}

bool
ReadAndResample(Context & context, const NucleusSource & source, const Resampling & all)
{
  const auto resample = [&](const Resampling & resampling, const Reading & reading) {
    Dispatch(context, [&](auto executor) { Resample(executor, resampling, reading); });
    return !reading.pixels.pixels.Type().isFloat;
  };
  const Grid & grid = all.grid;
  if (source.whole)
  {
    return resample(all,
                    { *source.whole, source.Whole(), static_cast<int>(source.bands), source.hasAlpha, grid.values });
  }
  const Box &   box = all.rows;
  const int64_t sourceRows = source.largestRead / grid.SourceOf(box).width;
  const int64_t rowsAtOnce = std::max<int64_t>((sourceRows - 3) * Axis::One / grid.y.step, 1);
  bool          areCounts = false;
  for (int64_t y = box.y; y < box.Bottom(); y += rowsAtOnce)
  {
    const Box  rows = Box{ box.x, y, box.width, rowsAtOnce }.Within(box);
    const auto rowsOf = [&](auto * plane) { return plane != nullptr ? plane + (y - box.y) * box.width : nullptr; };
    areCounts = resample({ grid,
                           rows,
                           rowsOf(all.first),
                           rowsOf(all.green),
                           rowsOf(all.blue),
                           rowsOf(all.probability),
                           rowsOf(all.presence) },
                         Reading::Of(source, grid.values, grid.SourceOf(rows)));
    context.Synchronize(); // The next read may overwrite the pixels.
  }
  return areCounts;
}

void
Convolve(Context & context, const std::vector<Layer> & layers)
{
  Dispatch(context, [&](auto executor) { Convolve(executor, layers); });
}

std::vector<std::vector<Record>>
Detect(Context & context, std::vector<Planes> & tiles, const Setting & setting)
{
  return Dispatch(context, [&](auto executor) { return Detect(executor, tiles, setting); });
}

void
DrawPolygons(Context & context, const Drawing & drawing, const std::optional<Reading> & maybeAbsent)
{
  Dispatch(context, [&](auto executor) { DrawPolygons(executor, drawing, maybeAbsent); });
  if (maybeAbsent)
  {
    context.Synchronize(); // The next read may overwrite the pixels.
    TrimHostPool(0);       // No two such reads are of one size.
  }
}
} // namespace cudaseg::nuclei
