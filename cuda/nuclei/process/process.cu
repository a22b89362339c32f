// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/primitives/for_each.cuh"
#include "nuclei/tiles/batch.cuh"
#include "primitives/for_each_pixel.cuh"
#include "primitives/work_list.cuh"

#include "nuclei/process/detection.h"
#include "nuclei/painting/drawing.h"
#include "nuclei/process/process.h"

namespace cudaseg::nuclei
{
namespace
{
template <typename T>
void
ResampleTyped(Gpu gpu, const Resampling & resampling, const SourcePixels<T> & source)
{
  ForEachPixel(gpu,
               "nuclei: resample",
               static_cast<int>(resampling.rows.width),
               static_cast<int>(resampling.rows.height),
               [=] CUDASEG_LAMBDA(int x, int y) { resampling(source, x, y); });
}
} // namespace

void
Resample(Gpu gpu, const Resampling & resampling, const Reading & reading)
{
  reading.Visit([&](const auto & source) { ResampleTyped(gpu, resampling, source); });
}

std::vector<std::vector<Record>>
Detect(Gpu gpu, std::vector<Planes> & tiles, const Setting & setting)
{
  return DetectOn(gpu, tiles, setting);
}

void
DrawPolygons(Gpu gpu, const Drawing & drawing, const std::optional<Reading> & maybeAbsent)
{
  DrawOn(gpu, drawing, maybeAbsent);
}
} // namespace cudaseg::nuclei
