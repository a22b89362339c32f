// SPDX-License-Identifier: Apache-2.0
#include "region_growing/budget.h"

#include "region_growing/grower.h"

namespace cudaseg
{
uint64_t
GraphBytes(const GrowingJob & job, const GrowingOptions & options, uint64_t nodes, uint64_t blocks)
{
  const region_growing::Model model = region_growing::ModelFor(options, job.shape, job.bands);
  // These follow the arrays of Storage in sequence.h.
  constexpr uint64_t nodeLists = 6 * sizeof(uint32_t); // parents, stamps, firstMembers, links, active and spare
  constexpr uint64_t nodeBytes = nodeLists + sizeof(region_growing::Choice) + /* groups */ 2 + /* arena */ 1;
  constexpr uint64_t blockBytes = /* nextBlocks */ 4 + /* deferred */ 2;
  constexpr uint64_t arenaGrowth = 6; // For each node, in case one segment touches most of the others.
  constexpr uint64_t pieceShare = 32; // A Piece has up to 1/64 of the nodes, and exists in two copies.

  const uint64_t node = model.RecordDoubles() * sizeof(double) + nodeBytes;
  const uint64_t block = region_growing::BlockSlots(model) * sizeof(region_growing::Edge) + blockBytes;
  return (nodes * node + blocks * block) / pieceShare * (pieceShare + 1) + arenaGrowth * nodes;
}

uint64_t
TableBytes(const GrowingJob & job, const GrowingOptions & options)
{
  return options.measure ? region_growing::ModelFor(options, job.shape, job.bands).RecordDoubles() * sizeof(double) : 0;
}

uint64_t
InMemoryBytes(const GrowingJob & job, const GrowingOptions & options)
{
  const uint64_t pixels = job.shape.Count();
  return GraphBytes(job, options, pixels, pixels) + pixels * TableBytes(job, options) * options.scales.size();
}

uint64_t
StripSliceBytes(const GrowingJob & job, const GrowingOptions & options)
{
  const uint64_t     slice = Squeezed(job.shape).Slice();
  constexpr uint64_t slices = 32; // An average over this many slices cancels the rounding in GraphBytes.
  return GraphBytes(job, options, slices * slice, slices * slice) / slices +
         slice * (job.InputBytes() + /* halo dependence */ 1);
}
} // namespace cudaseg
