// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <array>

namespace cudaseg
{
struct DistanceOptions
{
  double                background = 0;     ///< Every other value is object.
  std::array<double, 3> spacing{ 1, 1, 1 }; ///< For x, y and z.
  bool                  squared = false;
};

/** The exact Euclidean distance from each voxel to the nearest background voxel, centre to centre. What lies beyond
 * the image is not background.
 *
 * The squared distance is the least (x^2 + y^2) + z^2 in float arithmetic. If there is nothing to measure to, it is the
 * largest float. The input may have any pixel or label type. */
void
DistanceToBackground(Context &               context,
                     ConstPixels             input,
                     float *                 output,
                     const Shape &           shape,
                     const DistanceOptions & options);

/** The distance to the contour, which is the object voxels with background among their 26 neighbours, as in ITK's
 * SignedMaurerDistanceMapImageFilter. It is negative on the object, or on the background if `insideIsPositive`.
 * Otherwise as DistanceToBackground. */
void
SignedDistanceToContour(Context &               context,
                        ConstPixels             input,
                        float *                 output,
                        const Shape &           shape,
                        const DistanceOptions & options,
                        bool                    insideIsPositive = false);
} // namespace cudaseg
