// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

#include <vector>

namespace cudaseg::neighbourhood
{
/** Medians of large boxes, by a histogram that slides through a tile (Huang, Yang and Tang, IEEE Transactions on ASSP
 * 27, 1979). Its bins are the ranks of the tile's distinct keys, so it serves every pixel type. A step costs two faces
 * of the box. One object serves one thread, and keeps its memory between tiles. */
class SlidingMedian
{
public:
  /** Large enough that ranking its margin costs less than sliding. With its margin it has fewer than 2^32 voxels. */
  static Shape
  LargestTile(const Shape & extent);

  /** The keys in the face that the box mostly slides by. */
  static int64_t
  SmallestFace(const Shape & extent);

  /** `box` is the tile with its margin, and `medians` the tile. Both are dense. */
  template <typename TKey>
  void
  Run(const TKey * box, const Shape & tile, const Shape & extent, TKey * medians);

private:
  template <typename TKey>
  void
  Rank(const TKey * box, uint32_t count);

  /** Leaves the median rank of each of the tile's voxels in m_Spare. */
  void
  Slide(const Shape & tile, const Shape & extent);

  std::vector<uint32_t> m_Ranks;
  std::vector<uint32_t> m_Order;
  std::vector<uint32_t> m_Spare;
  std::vector<uint32_t> m_Examples; ///< For each rank, a voxel of the box that has it.
  std::vector<uint32_t> m_Bins;
};
} // namespace cudaseg::neighbourhood
