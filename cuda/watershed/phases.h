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
FindDirections(Cpu cpu, const Problem & problem, const Flow & flow);
void
FindDirections(Gpu gpu, const Problem & problem, const Flow & flow);

/** Applies JoinExit to every flat voxel, and lists those that join as the front at distance 1. */
void
JoinExits(Cpu cpu, ConstPixels relief, const Flow & flow, const Fronts & fronts);
void
JoinExits(Gpu gpu, ConstPixels relief, const Flow & flow, const Fronts & fronts);

/** Applies AdvanceVoxel to one front, of any size, and lists the next. */
void
AdvanceWide(Cpu cpu, const Flow & flow, const Fronts & fronts, const FrontState & now);
void
AdvanceWide(Gpu gpu, const Flow & flow, const Fronts & fronts, const FrontState & now);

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

/** Gives the graph the passes of the voxels in slices `first` .. `end` - 1 to the neighbours before them. */
void
FindPasses(Cpu cpu, const Terrain & terrain, int64_t first, int64_t end, BasinGraph & graph);
void
FindPasses(Gpu gpu, const Terrain & terrain, int64_t first, int64_t end, BasinGraph & graph);
} // namespace cudaseg::watershed
