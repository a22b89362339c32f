// SPDX-License-Identifier: Apache-2.0
#include "watershed/budget.h"

#include "cudaseg/runtime/memory.h"
#include "watershed/streaming/slab_graph.h"

#include <algorithm>

namespace cudaseg
{
namespace
{
/** Pointers and ids share 32 bits, and a slab with its halos has fewer ids than voxels. */
constexpr int64_t MostSlabVoxels = (int64_t{ 1 } << 31) - 1;

/** Deeper slabs gain nothing, and take longer to cancel or to serve a small region from. */
constexpr int64_t EnoughSlabVoxels = int64_t{ 1 } << 28;

/** For each voxel of a slice: the tables of two slabs' faces, or the plateau distances of four slices. */
constexpr uint64_t FaceBytes = 64;

/** For each voxel while plateaus are split: two codes, a mark, and a share of the lists of the fronts. */
constexpr uint64_t PlateauBytes = 4;

/** A real gradient of a volume has a basin in so many voxels, or in more. */
constexpr uint64_t UsualBasinVoxels = 25;

/** The basins of a usual slab with its halos. A photograph has smaller ones than a volume, and its slices are rows. */
uint64_t
UsualSlabBasins(const Shape & shape, int64_t depth)
{
  const uint64_t basinVoxels = shape.ny > 1 ? UsualBasinVoxels : 6;
  const uint64_t voxelsInSlice = shape.ny > 1 ? 8 : 3;
  return shape.Slice() * depth / basinVoxels + 2 * shape.Slice() / voxelsInSlice;
}

/** What a slab takes while its paths are followed, without the tables of its faces. */
uint64_t
LabellingBytes(const WatershedJob & job, int64_t depth, bool onDevice)
{
  const Shape shape = Squeezed(job.shape);
  // Two each of what is loaded and unloaded; the ids; and tables for a minimum in every other voxel.
  const uint64_t voxelBytes = 2 * (1 + (job.KeepsRelief() ? job.relief.bytes : 0) +
                                   (job.hasMarkers ? job.labels.bytes : 0) + (onDevice ? job.labels.bytes : 0)) +
                              4 + 4;
  const uint64_t words = DivideUp(shape.nx, 32) * shape.ny;
  return (shape.Slice() * voxelBytes + 8 * words) * (depth + 2);
}
} // namespace

uint64_t
InMemoryBytes(const WatershedJob & job)
{
  const bool     hasSecondIds = job.drawsLines || job.labels.bytes != sizeof(uint32_t);
  const uint64_t flooding = job.hasMarkers ? job.relief.bytes + 2 + (hasSecondIds ? 4 : 0) : 0;
  return job.shape.Count() * (job.labels.bytes + uint64_t{ 2 } + (job.KeepsRelief() ? 4 : 0) + flooding);
}

uint64_t
UsualGraphBytes(const WatershedJob & job)
{
  return job.NeedsGraph() ? job.shape.Count() / UsualBasinVoxels * watershed::GraphBytesPerBasin : 0;
}

uint64_t
SlabBytes(const WatershedJob & job, int64_t depth, bool onDevice)
{
  const Shape    shape = Squeezed(job.shape);
  const uint64_t slice = shape.Slice();
  // The inputs, and two of the codes, and the copies of the inputs that are stored while the next are read.
  const uint64_t reading =
    job.InputBytes() * (onDevice ? 3 : (job.KeepsRelief() || job.hasMarkers ? 2 : 1)) + 3 + job.upstreamVoxelBytes;
  // The part of the graph is built when the seams are closed, so it takes the place of half the tables of the faces.
  const uint64_t partBasins = job.NeedsGraph() ? UsualSlabBasins(shape, depth) : 0;
  const uint64_t tables =
    std::max(slice * FaceBytes, slice * FaceBytes / 2 + partBasins * watershed::SlabGraph::BytesPerBasin);
  return std::max(job.upstreamFirstBytes,
                  job.upstreamFixedBytes + std::max(slice * reading * std::min(depth + 4, shape.nz),
                                                    LabellingBytes(job, depth, onDevice) + tables));
}

uint64_t
PartBytes(const WatershedJob & job, uint64_t budget, int64_t depth, bool onDevice)
{
  return budget - std::min(budget, LabellingBytes(job, depth, onDevice) + Squeezed(job.shape).Slice() * FaceBytes / 2);
}

uint64_t
LeastBudget(const WatershedJob & job, bool onDevice, uint64_t graphBytes)
{
  return SlabBytes(job, 1, onDevice) + graphBytes;
}

SlabPlan
PlanSlabs(const Context & context, const WatershedJob & job, uint64_t budget, int64_t depth)
{
  const Shape   shape = Squeezed(job.shape);
  const bool    onDevice = context.OnDevice();
  const int64_t most = std::min(shape.nz, MostSlabVoxels / shape.Slice() - 2);
  if (most < 1)
  {
    throw Error(ErrorKind::InvalidInput,
                "a slice of " + std::to_string(shape.Slice()) +
                  " voxels is too large to stream; put the longest axis last");
  }
  if (depth > 0)
  {
    // Slabs of a given depth are not held to the budget, which is then all for the graph.
    depth = std::min(depth, most);
    return { depth, std::max(budget, budget + SlabBytes(job, depth, onDevice)), budget };
  }

  const uint64_t least = SlabBytes(job, 1, onDevice);
  if (budget < least)
  {
    throw BudgetError("slices of " + std::to_string(shape.Slice()) + " voxels need a memory budget of at least " +
                        DescribeBytes(least) + ", not " + DescribeBytes(budget),
                      least);
  }
  uint64_t bytes = budget;
  if (onDevice)
  {
    const uint64_t free = AvailableDeviceMemory();
    if (free < least)
    {
      throw Error(ErrorKind::OutOfDeviceMemory,
                  "out of device memory: " + std::to_string(least) + " bytes are needed for the thinnest slab, and " +
                    std::to_string(free) + " are free");
    }
    bytes = std::min(bytes, free / 2); // The rest is for the filters upstream, and for the measures of the basins.
  }
  depth = 1;
  for (int64_t step = int64_t{ 1 } << 30; step > 0; step /= 2)
  {
    const int64_t deeper = depth + step;
    depth = deeper <= std::min(most, EnoughSlabVoxels / shape.Slice()) && SlabBytes(job, deeper, onDevice) <= bytes
              ? deeper
              : depth;
  }
  SlabPlan plan{ DivideUp(shape.nz, DivideUp(shape.nz, depth)), budget };
  // No voxels are in memory during merging, which leaves it half the room of the thinnest slab and more.
  plan.graphBytes = budget - least / 2;
  const auto plateauSlices =
    static_cast<int64_t>(LabellingBytes(job, plan.depth, onDevice) / PlateauBytes / shape.Slice());
  plan.plateauFactor = std::max<int64_t>((plateauSlices - 2) / plan.depth, 1);
  plan.isFromBudget = true;
  return plan;
}
} // namespace cudaseg
