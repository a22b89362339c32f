// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/phases.h"

/** A flood reaches a plateau's exits one after another, and the first to be reached wins a voxel that is equally far
 * from several. An exit's delay is the distance of the voxel that it drains to, within that voxel's own plateau. So a
 * flooded relief is searched twice: for the distances, and then again with the delays breaking the ties. */
namespace cudaseg::watershed
{
/** Implements Operations::DelayExits. The codes of exits do not change, and no other code is ever taken for one. */
template <typename TExecutor, typename T>
void
JoinEarliestExits(TExecutor       executor,
                  const T *       relief,
                  const Flow      flow,
                  const uint8_t * distances,
                  int64_t         first,
                  int64_t         end)
{
  ForEach(executor, "watershed: delay exits", end - first, [=] CUDASEG_LAMBDA(int64_t item) {
    const int64_t i = first + item;
    uint32_t      earliest = NoNeighbour;
    if (distances[i] == 1)
    {
      flow.ForEachNeighbour(VoxelAt(flow.shape, i), [&](Code step, int64_t offset) {
        const Code code = Atomic<TExecutor>::Load(flow.codes + i + offset);
        if (code < FirstState && relief[i + offset] == relief[i])
        {
          const uint32_t choice = ChoiceOf(distances[i + offset + flow.Offset(code)], step);
          earliest = choice < earliest ? choice : earliest;
        }
      });
    }
    flow.marks[i] = DelayOf(earliest);
    if (distances[i] != 0)
    {
      Atomic<TExecutor>::Store(flow.codes + i, distances[i] > 1 ? Flat : static_cast<Code>(DistanceTag(1) | earliest));
    }
  });
}
} // namespace cudaseg::watershed
