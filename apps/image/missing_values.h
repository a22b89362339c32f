// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

namespace cudaseg::app
{

/** A uint8 image that is 0 where a voxel is fully transparent, has no data, or is NaN (or
 * infinite, if asked) in any band. Nothing if every voxel is present. */
std::optional<Image>
FindPresentVoxels(const Image & image, bool infinityIsMissing);

/** Whether FindPresentVoxels could find any that is not, in an image with this header. */
bool
MayHaveMissingVoxels(const Image & header);

/** Consecutive layers of an image. */
struct Piece
{
  std::size_t          first = 0;
  std::size_t          count = 0;
  Image                values;
  std::optional<Image> present;       /**< Nothing if all voxels are present, or if none is. */
  bool                 isGap = false; /**< None is present, and `values` is one layer that stands for each. */
};

/** Gives each missing voxel the value of the nearest present one in its row; failing that, in its column; failing that,
 * across slices. Smoothing would otherwise spread NaN, or see an edge around no-data. */
class MissingVoxelFiller
{
public:
  explicit MissingVoxelFiller(std::size_t layerCount)
    : m_LayerCount(layerCount)
  {}

  /** Takes the next slab, which it overwrites, and returns the layers that are now settled. Wholly missing layers wait
   * for the next that is not. Layer 0 starts afresh. */
  std::vector<Piece>
  Fill(std::size_t first, const Image & slab, const std::optional<Image> & present);

private:
  void
  CloseGap(std::size_t end, const Image & after, std::vector<Piece> & pieces);

  std::size_t m_LayerCount;
  std::size_t m_Settled = 0;
  Image       m_LastLayer;
};

} // namespace cudaseg::app
