// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <array>

namespace cudaseg
{
struct ExpansionOptions
{
  double                distance = 1;       ///< In the units of `spacing`. Infinity fills the whole image.
  std::array<double, 3> spacing{ 1, 1, 1 }; ///< For x, y and z.
};

/** Gives each voxel that is 0 the label of the nearest voxel that is not, if that is no farther than `distance`.
 *
 * Distances are Euclidean and exact, from centre to centre. Of several nearest voxels, the one with the least x wins,
 * then the least y, and then the least z, as in scikit-image's expand_labels. The time does not grow with the distance.
 * The labels may have any integer type. The output has the same, and does not overlap them. It needs 8 bytes for each
 * voxel of a volume, and 4 for each pixel of a 2D image. */
void
ExpandLabels(Context &                context,
             ConstPixels              labels,
             Pixels                   output,
             const Shape &            shape,
             const ExpansionOptions & options);
} // namespace cudaseg
