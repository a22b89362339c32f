// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "watershed/merging/basin_graph.h"
#include "watershed/descent/flow.h"
#include "cudaseg/watershed/watershed.h"

#include <memory>
#include <vector>

namespace cudaseg::watershed
{
struct Problem
{
  ConstPixels           relief;
  const uint8_t *       mask;
  Pixels                labels;
  Shape                 shape;
  WatershedOptions      options;
  std::optional<Slopes> slopes;
};

/** Squeezes the shape, and checks the options. */
Problem
MakeProblem(const WatershedInput & input, Pixels labels, const Shape & shape, const WatershedOptions & options);

/** What is known of plateau levels in up to four slices of a slab: FaceLog's entries, by rising level. */
struct FaceDistances
{
  std::array<int64_t, 4>               slices{ -1, -1, -1, -1 };
  std::array<std::vector<uint64_t>, 4> entries;
};

/** Where paths end other than in minima. Their ids follow the minima's: one for each marker value, and then one for
 * each voxel of the first and of the last slice, if those are halos. All have the code Stay. */
struct Ends
{
  ConstPixels                   markers;
  const std::vector<uint64_t> & markerValues;
  bool                          halos;
};

/** A relief and the basin of each voxel, or 0. */
struct Terrain
{
  ConstPixels      relief;
  ConstPixels      markers;
  const uint32_t * ids;
  Shape            shape;
  bool             fullyConnected;
};

/** The steps from which the watersheds in memory and in slabs are both made, on one context's back end. */
class Operations
{
public:
  static std::unique_ptr<Operations>
  For(Context & context);

  virtual ~Operations() = default;

  /** All the steps, for plain labels. Returns the number of basins. */
  virtual uint64_t
  Segment(const Problem & problem) = 0;

  /** Writes the codes as far as level 1 of the plateaus. On a device it only queues the work. */
  virtual void
  StartFlow(const Problem & problem, ConstPixels markers, const Flow & flow) = 0;

  /** Goes on from level 1. */
  virtual void
  SplitPlateaus(const Flow & flow) = 0;

  /** Takes a flow back to level 1 and splits it again, in a way that can be repeated. `faces` gives levels that other
   * paths reach, and gets all the levels past 1 in its slices. */
  virtual void
  SplitPlateausAgain(const Flow & flow, FaceDistances & faces) = 0;

  /** Adds to `values`, which stay sorted and distinct, those of the markers. */
  virtual void
  ListMarkers(ConstPixels markers, const Shape & shape, std::vector<uint64_t> & values) = 0;

  /** Gives each voxel the id of its path's end, and returns the number of minima. */
  virtual uint64_t
  Descend(const Flow & flow, const WatershedOptions & options, const Ends & ends, uint32_t * ids) = 0;

  /** Writes table[id]. `labels` may be `ids`. */
  virtual void
  LookUp(const uint32_t * ids, int64_t count, const uint64_t * table, Pixels labels) = 0;

  /** Draws Labelling::lines on the labels of slices `first` .. `end` - 1, which are table[id]. */
  virtual void
  DrawLines(const Terrain & terrain, const uint64_t * table, int64_t first, int64_t end, Pixels labels) = 0;

  /** Adds slices `first` .. `end` - 1, and their passes to the slice before, to the graph. */
  virtual void
  AddToGraph(const Terrain & terrain, int64_t first, int64_t end, BasinGraph & graph) = 0;

  /** Completes the graph. */
  virtual void
  FinishGraph(BasinGraph & graph) = 0;
};

std::unique_ptr<Operations>
MakeOperations(Cpu cpu);
std::unique_ptr<Operations>
MakeOperations(Gpu gpu);
} // namespace cudaseg::watershed
