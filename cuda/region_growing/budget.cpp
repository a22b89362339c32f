// SPDX-License-Identifier: Apache-2.0
#include "region_growing/budget.h"

#include "region_growing/grower.h"

namespace cudaseg
{
uint64_t
GraphBytes(const GrowingJob & job, const GrowingOptions & options, uint64_t nodes, uint64_t blocks)
{
  const region_growing::Model model = region_growing::ModelFor(options, job.shape, job.bands);
  const uint64_t              node = model.RecordDoubles() * sizeof(double) + 35;
  const uint64_t              block = region_growing::BlockSlots(model) * sizeof(region_growing::Edge) + 6;
  // The rest is for a Piece in two copies, and for tidying a segment that touches most others.
  return (nodes * node + blocks * block) / 32 * 33 + 6 * nodes;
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
  const uint64_t slice = Squeezed(job.shape).Slice();
  return GraphBytes(job, options, 32 * slice, 32 * slice) / 32 + slice * (job.InputBytes() + 1);
}
} // namespace cudaseg
