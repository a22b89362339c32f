// SPDX-License-Identifier: Apache-2.0
#include "region_growing/budget.h"

#include "region_growing/grower.h"

namespace cudaseg
{
namespace
{
uint64_t
PixelGraphBytes(const GrowingJob & job, const GrowingOptions & options, uint64_t pixels)
{
  return GraphBytes(job, options, pixels, pixels * (Squeezed(job.shape).ny > 1 ? 3 : 2));
}
} // namespace

uint64_t
GraphBytes(const GrowingJob & job, const GrowingOptions & options, uint64_t nodes, uint64_t edges)
{
  const region_growing::Model model = region_growing::ModelFor(options, job.shape, job.bands);
  // These follow the arrays of Storage in sequence.h.
  constexpr uint64_t nodeLists = 3 * sizeof(uint32_t); // parents, firstMembers and links
  constexpr uint64_t nodeBytes =
    nodeLists + /* choices */ 8 + /* tops */ 2 + /* slots of a large group */ 4 + /* tiles */ 1;
  constexpr uint64_t edgeBytes = sizeof(region_growing::Edge) + /* slots */ 6;
  constexpr uint64_t pieceShare = 32; // A Piece has up to 1/64 of the graph, and exists in two copies.

  const uint64_t node = model.RecordDoubles() * sizeof(double) + nodeBytes;
  const uint64_t list = std::max(nodes, edges) * sizeof(uint32_t);
  return (nodes * node + edges * edgeBytes) / pieceShare * (pieceShare + 1) + list;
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
  return PixelGraphBytes(job, options, pixels) + pixels * TableBytes(job, options) * options.scales.size();
}

uint64_t
StripSliceBytes(const GrowingJob & job, const GrowingOptions & options)
{
  const uint64_t     slice = Squeezed(job.shape).Slice();
  constexpr uint64_t slices = 32; // An average over this many slices cancels the rounding in GraphBytes.
  return PixelGraphBytes(job, options, slices * slice) / slices + slice * (job.InputBytes() + /* halo dependence */ 1);
}
} // namespace cudaseg
