// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/watershed/watershed.h"

namespace cudaseg
{
/** What a watershed is asked to do, as far as that decides its memory. */
struct WatershedJob
{
  Shape       shape;
  ElementType relief{};
  ElementType labels{}; ///< Of the markers too.
  bool        hasMask = false;
  bool        hasMarkers = false;
  bool        merges = false;
  bool        drawsLines = false;
  bool        isFlooded = false; ///< The relief has been raised to the markers' water levels, so they end paths.

  /** What the source of slabs holds beside the inputs: for each voxel of a slab, and whatever its depth. */
  uint64_t upstreamVoxelBytes = 0;
  uint64_t upstreamFixedBytes = 0;
  /** What it takes before it gives the first slab. */
  uint64_t upstreamFirstBytes = 0;

  void
  SetLabelling(const Labelling & labelling)
  {
    merges = labelling.Merges();
    drawsLines = labelling.lines;
  }

  /** The second stage of a job with markers. */
  WatershedJob
  Flooded() const
  {
    WatershedJob job = *this;
    job.isFlooded = true;
    job.upstreamVoxelBytes = job.upstreamFixedBytes = job.upstreamFirstBytes = 0;
    return job;
  }

  bool
  NeedsGraph() const
  {
    return merges || (hasMarkers && !isFlooded);
  }

  /** Whether the relief is needed again after the descent. */
  bool
  KeepsRelief() const
  {
    return NeedsGraph() || drawsLines;
  }

  void
  RequireTypesOf(const WatershedInput & slab) const
  {
    if (!(slab.relief.Type() == relief) || (slab.markers.Data() != nullptr) != hasMarkers ||
        (hasMarkers && !(slab.markers.Type() == labels)))
    {
      throw Error(ErrorKind::InvalidInput, "a slab does not have the types that the job names");
    }
  }

  /** For one voxel of all the inputs. */
  uint64_t
  InputBytes() const
  {
    return relief.bytes + (hasMask ? 1 : 0) + (hasMarkers ? labels.bytes : 0);
  }
};

/** The memory for the whole volume at once, with its labels but without its inputs or the graph of its basins. */
uint64_t
InMemoryBytes(const WatershedJob & job);

/** The graph of a real gradient, which has a basin in 25 voxels or fewer. */
uint64_t
UsualGraphBytes(const WatershedJob & job);

/** The most that slabs of a depth can take, whatever the relief, with the inputs' slab and a usual part of the
 * graph. */
uint64_t
SlabBytes(const WatershedJob & job, int64_t depth, bool onDevice);

/** What is left of a budget for one slab's part of the graph while it is built. */
uint64_t
PartBytes(const WatershedJob & job, uint64_t budget, int64_t depth, bool onDevice);

struct SlabPlan
{
  int64_t  depth = 1;                ///< In slices of Squeezed(shape).
  uint64_t budget = ~uint64_t{};     ///< For the slabs and their parts of the graph.
  uint64_t graphBytes = ~uint64_t{}; ///< For what merging holds from one slab to the next.
  /** Plateaus take less memory, and are split in slabs of so many times the depth. That is 1 for a given depth. */
  int64_t plateauFactor = 1;
  bool    isFromBudget = false;
};

/** The deepest slabs that fit the budget, and the free memory of the context's device.  A `depth` other than 0 is taken
 * as it is. Throws BudgetError, or for the device OutOfDeviceMemory, if one slice is too much. */
SlabPlan
PlanSlabs(const Context & context, const WatershedJob & job, uint64_t budget, int64_t depth = 0);

/** The least budget for which PlanSlabs leaves `graphBytes`, both for merging and for a part of one slice. */
uint64_t
LeastBudget(const WatershedJob & job, bool onDevice, uint64_t graphBytes = 0);
} // namespace cudaseg
