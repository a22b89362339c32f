// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/phases.h"

/** The rules that read the graph of the basins from the voxels, after the descent. The CPU applies them to vectors of
 * voxels too. */
namespace cudaseg::watershed
{
/** The pass between two neighbours of different basins. */
template <typename T>
CUDASEG_HD Pass
PassBetween(const T * relief, const uint32_t * ids, int64_t i, int64_t j)
{
  const uint64_t a = ids[i];
  const uint64_t b = ids[j];
  return { a < b ? a << 32 | b : b << 32 | a, OrderKey(relief[i] < relief[j] ? relief[j] : relief[i]) };
}

/** Calls `visit(offset)` for each step along an axis that the step `across` does not move along. */
template <typename TVisit>
CUDASEG_HD void
ForEachStepAside(const Shape & shape, const Voxel & at, Code across, const TVisit & visit)
{
  const Voxel moves = StepOf(across);
  const auto  along = [&](int64_t moved, int64_t position, int64_t size, int64_t stride) {
    if (moved == 0 && position > 0)
    {
      visit(-stride);
    }
    if (moved == 0 && position + 1 < size)
    {
      visit(stride);
    }
  };
  along(moves.x, at.x, shape.nx, 1);
  along(moves.y, at.y, shape.ny, shape.nx);
  along(moves.z, at.z, shape.nz, shape.Slice());
}

/** Whether water can get from voxel i to its neighbour j more easily by the two voxels `aside` from them. The pass
 * between i and j is then the highest of a cycle, and is not in the forest. That holds for six passes in seven. Of two
 * equal passes between the same basins, the earlier counts as lower. */
template <typename T>
CUDASEG_HD bool
HasDetour(const T * relief, const uint32_t * ids, int64_t i, int64_t j, int64_t aside)
{
  const T    height = relief[i] < relief[j] ? relief[j] : relief[i];
  const T    detour = relief[i + aside] < relief[j + aside] ? relief[j + aside] : relief[i + aside];
  const bool isSame[2] = { ids[i + aside] == ids[i], ids[j + aside] == ids[j] };
  const bool isOpen = (isSame[0] | ((relief[i] < height) & (ids[i + aside] != 0))) &
                      (isSame[1] | ((relief[j] < height) & (ids[j + aside] != 0)));
  return (isOpen & (detour < height)) | ((aside < 0) & isSame[0] & isSame[1] & (detour == height));
}

/** Gives `add` the passes from a voxel to the neighbours before it, except those that have a detour. */
template <typename T, typename TAdd>
CUDASEG_HD void
ListPassesOfVoxel(const Terrain & terrain, const T * relief, const Voxel & at, const TAdd & add)
{
  const uint32_t * ids = terrain.ids;
  const int64_t    i = IndexOf(terrain.shape, at);
  Flow{ nullptr, terrain.shape, terrain.fullyConnected }.ForEachNeighbour(at, [&](Code step, int64_t offset) {
    if (step >= Stay || ids[i] == ids[i + offset] || ids[i] == 0 || ids[i + offset] == 0)
    {
      return;
    }
    bool hasDetour = false;
    ForEachStepAside(
      terrain.shape, at, step, [&](int64_t aside) { hasDetour |= HasDetour(relief, ids, i, i + offset, aside); });
    if (!hasDetour)
    {
      add(PassBetween(relief, ids, i, i + offset));
    }
  });
}

/** Lowers the floor of a voxel's basin, unless a face neighbour in that basin is lower, or equal and earlier. */
template <typename TExecutor, typename T>
CUDASEG_HD void
OfferFloor(const Shape & shape, const T * relief, const uint32_t * ids, const Voxel & at, BasinMeasures * measures)
{
  const int64_t i = IndexOf(shape, at);
  bool          hasLower = ids[i] == 0;
  ForEachStepAside(shape, at, Stay, [&](int64_t aside) {
    hasLower = hasLower || (ids[i + aside] == ids[i] &&
                            (aside < 0 ? relief[i + aside] <= relief[i] : relief[i + aside] < relief[i]));
  });
  if (!hasLower)
  {
    Atomic<TExecutor>::Min(&measures[ids[i]].floor, OrderKey(relief[i]));
  }
}
} // namespace cudaseg::watershed
