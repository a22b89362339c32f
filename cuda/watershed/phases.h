// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/components.h"
#include "cudaseg/runtime/executor.h"
#include "watershed/operations.h"
#include "watershed/plateaus/plateaus.h"
#include "cudaseg/watershed/watershed.h"

#include <variant>

/** The phases of the watershed that have a separate body for each back end. sequence.h puts them in order. */
namespace cudaseg::watershed
{
struct Minima
{
  std::variant<RunLabels<uint32_t>, RunLabels<uint64_t>> labels;
  uint64_t                                               largestLabel;
  bool hasStays; ///< Voxels whose code is Stay have their labels already.
};

/** Writes Direction, or SteepestDirection, for every voxel. */
void
FindDirections(Cpu cpu, const Problem & problem, const Flow & flow, ExitBits exits);
void
FindDirections(Gpu gpu, const Problem & problem, const Flow & flow, ExitBits exits);

/** Applies JoinExit to every flat voxel, and lists those that join as the front at distance 1. */
void
JoinExits(Cpu cpu, ConstPixels relief, const Flow & flow, ExitBits exits, const Fronts & fronts);
void
JoinExits(Gpu gpu, ConstPixels relief, const Flow & flow, ExitBits exits, const Fronts & fronts);

/** Applies AdvanceVoxel to the front at a distance, whatever its size, lists the next, and updates the state. */
void
AdvanceWide(Cpu cpu, const Flow & flow, const Fronts & fronts, uint64_t distance);
void
AdvanceWide(Gpu gpu, const Flow & flow, const Fronts & fronts, uint64_t distance);

/** Advances one front after another for as long as they are narrow, and updates the state. */
void
AdvanceNarrow(Cpu cpu, const Flow & flow, const Fronts & fronts);
void
AdvanceNarrow(Gpu gpu, const Flow & flow, const Fronts & fronts);

/** Sets the bits of the voxels for which IsMinimum holds. */
void
MarkMinima(Cpu cpu, const Flow & flow, const BitImage & bits);
void
MarkMinima(Gpu gpu, const Flow & flow, const BitImage & bits);

/** Labels every voxel. The label type has room for voxels plus basins. */
void
JumpPointers(Cpu cpu, const Problem & problem, const Flow & flow, const Minima & minima);
void
JumpPointers(Gpu gpu, const Problem & problem, const Flow & flow, const Minima & minima);

/** A list that threads append to. `count` goes on rising when the list is full. */
struct PassList
{
  Pass *     passes;
  uint64_t * count;
  int64_t    capacity;
};

/** Applies ListPassesOfVoxel to the voxels `begin` .. `end` - 1. */
void
ListPasses(Cpu cpu, const Terrain & terrain, int64_t begin, int64_t end, const PassList & list);
void
ListPasses(Gpu gpu, const Terrain & terrain, int64_t begin, int64_t end, const PassList & list);

/** Applies OfferFloor to every voxel. */
void
FindFloors(Cpu cpu, const Terrain & terrain, BasinMeasures * measures);
void
FindFloors(Gpu gpu, const Terrain & terrain, BasinMeasures * measures);

/** Adds voxels to the sizes of their basins. */
void
CountVoxels(Cpu cpu, const uint32_t * ids, int64_t count, BasinMeasures * measures);
void
CountVoxels(Gpu gpu, const uint32_t * ids, int64_t count, BasinMeasures * measures);
} // namespace cudaseg::watershed
