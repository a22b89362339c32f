// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/label_count.h"
#include "cudaseg/runtime/memory.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <array>
#include <iosfwd>
#include <optional>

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

  /** If set, the spacing along x, y and z: a voxel then follows the lower neighbour with the steepest slope. */
  std::optional<std::array<double, 3>> slopeSpacing = std::nullopt;
};

/** Dense arrays of one shape, in a context's memory. The mask and the markers, which have a label type, may be null. */
struct WatershedInput
{
  ConstPixels     relief;
  const uint8_t * mask = nullptr;
  ConstPixels     markers = static_cast<const uint32_t *>(nullptr);
};

/** Which regions are the first to be merged away when only so many are wanted. Water rises in all of them, and where
 * two lakes meet, the lesser is ranked by what it holds at that moment. */
enum class Rank
{
  Volume, ///< The sum over its regions of their voxels times the depth of the water above their lowest value.
  Depth   ///< The depth of the water above its lowest value.
};

std::ostream &
operator<<(std::ostream & stream, Rank rank);

/** How basins become labels. The pass between two neighbouring voxels is the higher of them, and a region always joins
 * over its lowest pass. The first three apply in this order, and markers exclude them. */
struct Labelling
{
  /** Merges each basin whose minimum is at most this far below the pass to a deeper one. */
  double level = 0;

  /** Merges regions with fewer voxels, unless the mask leaves them no neighbour. */
  uint64_t minimumSize = 0;

  /** Merges the regions of the lowest rank until this many are left, or no two touch. 0 sets no limit. */
  uint64_t regions = 0;

  /** Where neighbours have different labels, sets the higher to 0; of equals, the later. A marker is never set to 0. */
  bool lines = false;

  Rank rank = Rank::Volume;

  /** Gives label 0 to the regions that stay below `minimumSize` because they have no neighbour. */
  bool dropsSmall = false;

  bool
  operator==(const Labelling & other) const
  {
    return level == other.level && minimumSize == other.minimumSize && regions == other.regions &&
           lines == other.lines && rank == other.rank && dropsSmall == other.dropsSmall;
  }

  bool
  Merges() const
  {
    return level > 0 || minimumSize > 1 || regions > 0;
  }
};

/** The graph of the basins needs more memory than was left for it. NeededBytes is for the graph alone. */
class GraphTooLarge : public BudgetError
{
public:
  /** `basins` is their number in words, which may be an estimate. */
  GraphTooLarge(const std::string & basins, uint64_t bytes)
    : BudgetError("merging " + basins + " basins takes " + DescribeBytes(bytes) + " for their graph", bytes)
  {}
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
