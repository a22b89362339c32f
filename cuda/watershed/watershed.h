// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <iosfwd>

namespace cudaseg
{
/** How labels travel from the minima to the other voxels. Both give the same labels. */
enum class Descent
{
  /** Each voxel repeatedly takes its target's pointer. The pointers live in the output, so where the label type
   * cannot count voxels plus basins (uint16, on all but small images), paths are followed instead. */
  PointerJumping,
  /** Each voxel walks downhill until it meets a label. */
  PathFollowing
};

std::ostream &
operator<<(std::ostream & stream, Descent descent);

struct WatershedOptions
{
  bool    fullyConnected = false;
  Descent descent = Descent::PointerJumping;

  /** Slices in each slab that a CPU thread resolves by itself; 0 chooses. It has no effect on the labels. */
  int64_t slabDepth = 0;

  /** Numbers runs of minima in 64 bits even below 2^32 voxels. It has no effect on the labels. */
  bool wideIndices = false;
};

/** The watershed by steepest descent, after M. Hucko and M. Sramek, "Streamed Watershed Transform on GPU for
 * Processing of Large Volume Data". Returns the number of basins.
 *
 * - A voxel whose mask is 0 or whose value is NaN gets label 0 and is nobody's neighbour. `mask` may be null.
 * - A voxel with a lower neighbour has the label of its lowest; of equals, the first in raster order. -0 equals +0.
 * - A plateau's exits are its voxels with a lower neighbour. Its other voxels have the label of their first neighbour
 *   that is one step nearer to an exit, by paths inside the plateau.
 * - A plateau without exits, or a single voxel below all its neighbours, is a minimum. The minima have the labels
 *   1 .. N in raster order of their first voxels.
 *
 * Throws, naming N, if the label type is too small. */
uint64_t
Watershed(Context &                context,
          ConstPixels              relief,
          const uint8_t *          mask,
          Pixels                   labels,
          const Shape &            shape,
          const WatershedOptions & options = {});
} // namespace cudaseg
