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
  const int64_t sourceRows = source.largestRead / grid.SourceOf(box).width;
  const int64_t rowsAtOnce = std::max<int64_t>((sourceRows - 3) * Axis::One / grid.y.step, 1);
  for (int64_t y = box.y; y < box.Bottom(); y += rowsAtOnce)
  {
    const Box     rows = Box{ box.x, y, box.width, rowsAtOnce }.Within(box);
    const int64_t start = (y - box.y) * box.width;
    const Reading reading = Reading::Of(source, grid.values, grid.SourceOf(rows));
    const auto rowsOf = [&](const Buffer<float> & plane) { return plane.Count() > 0 ? plane.Data() + start : nullptr; };
    const Resampling resampling{
      grid, rows, rowsOf(first), rowsOf(green), rowsOf(blue), rowsOf(probability), presence.Data() + start
    };
    Dispatch(context, [&](auto executor) { Resample(executor, resampling, reading); });
    context.Synchronize(); // The next read may overwrite the pixels.
    areCounts = !reading.pixels.pixels.Type().isFloat;
  }
}

void
Convolve(Context & context, const Layer & layer)
{
  Dispatch(context, [&](auto executor) { Convolve(executor, layer); });
}

std::vector<Record>
Detect(Context & context, Planes & planes, const Setting & setting)
{
  return Dispatch(context, [&](auto executor) { return Detect(executor, planes, setting); });
}

void
DrawPolygons(Context & context, const Drawing & drawing, const std::optional<Reading> & maybeAbsent)
{
  Dispatch(context, [&](auto executor) { DrawPolygons(executor, drawing, maybeAbsent); });
  context.Synchronize(); // The next read may overwrite the pixels.
  if (maybeAbsent)
  {
    TrimHostPool(0); // No two such reads are of one size.
  }
}
} // namespace cudaseg::nuclei
