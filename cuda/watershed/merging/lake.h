// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/watershed/watershed.h"
#include "primitives/order_key.h"
#include "watershed/merging/regions.h"

namespace cudaseg::watershed
{
/** The water in a set of regions, by which Rank orders them. Each region counts as a box that stands on its lowest
 * value. The sums are rounded, so lakes must be joined in the order of their passes. */
struct Lake
{
  double floor = 0;
  double voxels = 0;
  double ground = 0; ///< The sum of each region's voxels times its lowest value.

  /** A height as a number that stays finite when it is multiplied by any count of voxels. */
  static double
  FiniteHeight(uint64_t key)
  {
    return std::clamp(ValueOfKey(key), -1e280, 1e280);
  }

  static Lake
  Of(const BasinMeasures & region)
  {
    const double lowest = region.voxels > 0 ? FiniteHeight(region.floor) : 0;
    const auto   size = static_cast<double>(region.voxels);
    return { lowest, size, size * lowest };
  }

  /** Takes in the lake that it meets at a pass. Returns the pass's extinction value, which is the depth or the volume
   * of the lesser of the two. */
  double
  Join(const Lake & other, uint64_t passHeight, Rank rank)
  {
    const double height = FiniteHeight(passHeight);
    const double extinction = rank == Rank::Depth
                                ? height - std::max(floor, other.floor)
                                : std::min(voxels * height - ground, other.voxels * height - other.ground);
    *this = { std::min(floor, other.floor), voxels + other.voxels, ground + other.ground };
    return extinction;
  }
};
} // namespace cudaseg::watershed
