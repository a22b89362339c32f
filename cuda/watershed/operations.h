// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/executor.h"
#include "watershed/merging/merger.h"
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

  /** The slices `first` .. `end` - 1 alone. */
  Terrain
  Slices(int64_t first, int64_t end) const
  {
    const int64_t skip = first * shape.Slice();
    return { relief + skip, markers + skip, ids + skip, { shape.nx, shape.ny, end - first }, fullyConnected };
  }
};

/** The stages of the watershed on one context's back end. Every pointer is to that context's memory.
 * plateaus.h defines the distances on a plateau. */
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

  /** Runs both searches on a whole flooded relief, after StartFlow. */
  virtual void
  SplitFloodedPlateaus(ConstPixels relief, const Flow & flow) = 0;

  /** Adds the values of the markers that StartFlow has pinned to `values`, which stays sorted and free of repeats. */
  virtual void
  ListMarkers(ConstPixels markers, const Flow & flow, std::vector<uint64_t> & values) = 0;

  /** Writes for each of `count` ids the OrderKey of its lowest marked voxel in slices `first` .. `end` - 1, or
   * NoHeight. */
  virtual void
  LowestMarkers(const Terrain & terrain, int64_t first, int64_t end, uint64_t * lowest, int64_t count) = 0;

  /** Writes the relief of slices `first` .. `end` - 1, with each voxel raised to at least `levels[id]`. That is an
   * OrderKey, or NoHeight to leave the voxel as it is. */
  virtual void
  Raise(const Terrain & terrain, int64_t first, int64_t end, const Buffer<uint64_t> & levels, void * raised) = 0;

  /** Gives each voxel the id of its path's end, and returns the number of minima. */
  virtual uint64_t
  Descend(const Flow & flow, const WatershedOptions & options, const Ends & ends, uint32_t * ids) = 0;

  /** For ids that Descend has found straight after StartFlow, without splitting the plateaus: replaces each entry of
   * the table by that of the id at which its water would end. If that depends on how a plateau is split, it returns
   * false, and the table is of no use. */
  virtual bool
  LinkLakes(ConstPixels relief, const Flow & flow, const uint32_t * ids, const Buffer<uint64_t> & table) = 0;

  /** Writes the numbers from 0. */
  virtual void
  CountUp(const Buffer<uint64_t> & table) = 0;

  /** Writes table[id] for each of the ids. `labels` may be the same array as `ids`. */
  virtual void
  LookUp(const uint32_t * ids, int64_t count, const uint64_t * table, Pixels labels) = 0;

  /** Draws Labelling::lines on the labels of slices `first` .. `end` - 1, which are table[id]. */
  virtual void
  DrawLines(const Terrain & terrain, const uint64_t * table, int64_t first, int64_t end, Pixels labels) = 0;

  /** Finds the forest of the passes in slices `first` .. `end` - 1, and from them to the slice before. If `bytes` is
   * more than the graph needs, the rest goes to a longer list of passes, which is pruned less often. */
  virtual void
  FindForest(const Terrain & terrain, int64_t first, int64_t end, uint64_t bytes, const Forest & forest) = 0;

  /** Writes the floor of each of `count` ids, with a size of 0. */
  virtual void
  MeasureFloors(const Terrain & terrain, BasinMeasures * measures, int64_t count) = 0;

  /** Adds the sizes. */
  virtual void
  MeasureSizes(const Terrain & terrain, BasinMeasures * measures) = 0;

  /** Merges to a level. It writes each id's region, numbered in the order of their first basins, and returns how many
   * there are. */
  virtual uint64_t
  MergeShallow(const Forest & forest, const BasinMeasures * measures, const ShallowRule & rule, uint64_t * labels) = 0;

  /** Replaces the result of LowestMarkers by the water levels. */
  virtual void
  FindWaterLevels(const Forest & forest, uint64_t * levels) = 0;
};

std::unique_ptr<Operations>
MakeOperations(Cpu cpu);
std::unique_ptr<Operations>
MakeOperations(Gpu gpu);
} // namespace cudaseg::watershed
