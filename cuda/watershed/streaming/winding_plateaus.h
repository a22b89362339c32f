// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/streaming/plateau_sweeps.h"

/** Sweeps over the slabs would follow a winding plateau for only one turn each. So the plateaus that a few sweeps leave
 * unresolved are searched from voxel to voxel instead, on the host, in a time that is linear in their size. */
namespace cudaseg::watershed
{
/** A queue of voxel indices that keeps two short pieces in memory, and the rest in scratch. */
class VoxelQueue
{
public:
  VoxelQueue(const std::string & scratchDirectory, size_t pieceLength)
    : m_File(scratchDirectory)
    , m_PieceLength(pieceLength)
  {}

  uint64_t
  Size() const
  {
    return m_Head.size() - m_Next + (m_Written - m_Read) * m_PieceLength + m_Tail.size();
  }

  void
  Push(int64_t voxel);
  int64_t
  Pop();

private:
  ScratchFile          m_File;
  size_t               m_PieceLength;
  std::vector<int64_t> m_Head;
  std::vector<int64_t> m_Tail;
  size_t               m_Next = 0;    ///< The position in the head.
  uint64_t             m_Written = 0; ///< This and the next count the pieces in the file.
  uint64_t             m_Read = 0;
};

/** Gives the right steps to the voxels of `seeds`, which are all beyond distance 1, and to every such voxel that is
 * connected to them. The codes are as Operations::SplitPlateausAgain leaves them. It takes about `bytes` of memory
 * beside 64 slices of codes, and empties `seeds`. `reached`, if given, is told each voxel's index and its way as
 * FaceLog counts it. */
void
SplitWindingPlateaus(Context &                                      context,
                     const Shape &                                  shape,
                     const StoredFlow &                             stored,
                     VoxelQueue &                                   seeds,
                     size_t                                         bytes,
                     const std::string &                            scratchDirectory,
                     const std::function<void(int64_t, uint64_t)> & reached = {});
} // namespace cudaseg::watershed
