// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/region_table.h"

namespace cudaseg::ray_tracing
{
/** Measures the depth or the points of the labels 1 .. count. It sums on the host in raster order, so the results are
 * the same on every back end. It gives nothing for a frame that has neither. */
std::vector<Surface>
MeasureSurfaces(Context &          context,
                const RayFrame &   frame,
                const Shape &      shape,
                const Camera &     camera,
                const Projection & projection,
                ConstPixels        labels,
                uint64_t           count);

/** About the memory that this takes for a region. */
uint64_t
BytesPerSurface();
} // namespace cudaseg::ray_tracing
