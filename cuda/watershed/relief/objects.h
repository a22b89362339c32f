// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "runtime/scratch_stores.h"
#include "watershed/relief/recipe.h"

/** The relief for splitting objects is the negated distance to their outline. A distance depends on the whole image, so
 * there are three ways to it: in memory, through scratch, and from as wide a margin as a slab turns out to need. Each
 * gives the relief as `values` and the objects as `present`, and throws if an image that should be a mask is none. */
namespace cudaseg::watershed
{
/** What finding the objects takes for a voxel, beside reading the image and the distance map. */
uint64_t
ObjectBytes(const Recipe & recipe);

PreparedPixels
WholeObjectRelief(Context & context, const Recipe & recipe, const ReadSlices & read, const std::string & scratch);

/** For a slab that is made on its own. The recipe must have no threshold and fill no holes. */
PreparedPixels
SlabObjectRelief(Context & context, const Recipe & recipe, const ReadSlices & read, int64_t first, int64_t end);

/** Reads the image once, and keeps the objects and their relief in scratch, with 5 bytes a voxel. */
class StoredObjectRelief
{
public:
  struct Limits
  {
    uint64_t    budget;
    uint64_t    readBytes; ///< What reading takes for a voxel.
    int64_t     depth;     ///< If it is not 0, slabs are no deeper.
    std::string scratchDirectory;
  };

  static uint64_t
  LeastBudget(const Recipe & recipe, uint64_t readBytes);

  /** `release` is called when the image has been read. */
  StoredObjectRelief(Context &                     context,
                     const Recipe &                recipe,
                     const ReadSlices &            read,
                     const std::function<void()> & release,
                     const Limits &                limits);

  PreparedPixels
  Get(Context & context, int64_t first, int64_t end) const;

private:
  int64_t                     m_Slice;
  bool                        m_FillsHoles;
  std::unique_ptr<SliceStore> m_Mask;
  SliceStore                  m_Relief; ///< Each voxel counts as a slice here, so that any range can be read.
};
} // namespace cudaseg::watershed
