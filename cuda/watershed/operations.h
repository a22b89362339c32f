// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "watershed/merging/basin_graph.h"
#include "watershed/descent/flow.h"
#include "cudaseg/watershed/watershed.h"

#include <memory>
#include <vector>

/** The watershed in memory and the watershed in slabs both run their stages through this interface. */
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

/** The known plateau distances in up to four slices of a slab, as FaceLog's entries in order of rising distance. */
struct FaceDistances
{
  std::array<int64_t, 4>               slices{ -1, -1, -1, -1 };
  std::array<std::vector<uint64_t>, 4> entries;
};

/** The places other than minima where paths end, all of which have the code Stay. Their ids follow those of the minima:
 * one for each marker value, and then one for each voxel of the halos, if there are any. The halos are a slab's first
 * and last slice, which belong to its neighbours. */
struct Ends
{
  ConstPixels                   markers;
  const std::vector<uint64_t> & markerValues;
  bool                          halos;
};

/** A relief together with the id of each voxel's basin, which is 0 for a masked voxel. */
struct Terrain
{
  ConstPixels      relief;
  ConstPixels      markers;
  const uint32_t * ids;
  Shape            shape;
  bool             fullyConnected;
};

/** The stages of the watershed on one context's back end. plateaus.h defines the distances on a plateau. */
class Operations
{
public:
  static std::unique_ptr<Operations>
  For(Context & context);

  virtual ~Operations() = default;

  /** Runs all the stages, without markers or merging. Returns the number of basins. */
  virtual uint64_t
  Segment(const Problem & problem) = 0;

  /** Writes the directions, and the steps of plateau voxels at distance 1. Any markers are pinned, which makes them end
   * paths. On a device it only queues the work. */
  virtual void
  StartFlow(const Problem & problem, ConstPixels markers, const Flow & flow) = 0;

  /** Gives the rest of the plateau voxels their steps, after StartFlow. */
  virtual void
  SplitPlateaus(const Flow & flow) = 0;

  /** Like SplitPlateaus, but first forgets all steps beyond distance 1, so that it can be repeated. `faces` supplies
   * the distances found from other slabs, and receives all distances above 1 in its slices. */
  virtual void
  SplitPlateausAgain(const Flow & flow, FaceDistances & faces) = 0;

  /** Starts the second search of a flooded relief, in slices `first` .. `end` - 1. `distances` are the marks of the
   * first, and reach two slices further. Each voxel at distance 1 joins its earliest exit, whose delay goes to the
   * flow's marks, and those beyond it become flat again. */
  virtual void
  DelayExits(ConstPixels relief, const Flow & flow, const uint8_t * distances, int64_t first, int64_t end) = 0;

  /** Adds the values of the markers that StartFlow has pinned to `values`, which stays sorted and free of repeats. */
  virtual void
  ListMarkers(ConstPixels markers, const Flow & flow, std::vector<uint64_t> & values) = 0;

  /** For each of `count` ids, the OrderKey of its lowest marked voxel in slices `first` .. `end` - 1, or NoHeight. */
  virtual std::vector<uint64_t>
  LowestMarkers(const Terrain & terrain, int64_t first, int64_t end, size_t count) = 0;

  /** Writes the relief of slices `first` .. `end` - 1, with each voxel raised to at least `levels[id]`. That is an
   * OrderKey, or NoHeight to leave the voxel as it is. */
  virtual void
  Raise(const Terrain & terrain, int64_t first, int64_t end, const std::vector<uint64_t> & levels, void * raised) = 0;

  /** Gives each voxel the id of its path's end, and returns the number of minima. */
  virtual uint64_t
  Descend(const Flow & flow, const WatershedOptions & options, const Ends & ends, uint32_t * ids) = 0;

  /** For ids that Descend has found straight after StartFlow, without splitting the plateaus: the id at which the water
   * of each of `count` ids would end. It gives nothing if that depends on how a plateau is split. */
  virtual std::vector<uint32_t>
  LinkLakes(ConstPixels relief, const Flow & flow, const uint32_t * ids, size_t count) = 0;

  /** Writes table[id] for each of the ids. `labels` may be the same array as `ids`. */
  virtual void
  LookUp(const uint32_t * ids, int64_t count, const uint64_t * table, Pixels labels) = 0;

  /** Draws Labelling::lines on the labels of slices `first` .. `end` - 1, which are table[id]. */
  virtual void
  DrawLines(const Terrain & terrain, const uint64_t * table, int64_t first, int64_t end, Pixels labels) = 0;

  /** Fills and finishes a new graph with slices `first` .. `end` - 1, and with their passes to the slice before. */
  virtual void
  BuildGraph(const Terrain & terrain, int64_t first, int64_t end, BasinGraph & graph) = 0;
};

std::unique_ptr<Operations>
MakeOperations(Cpu cpu);
std::unique_ptr<Operations>
MakeOperations(Gpu gpu);
} // namespace cudaseg::watershed
