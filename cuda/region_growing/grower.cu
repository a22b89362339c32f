// SPDX-License-Identifier: Apache-2.0
#include "region_growing/rounds/edges.cuh"
#include "region_growing/sequence.h"

namespace cudaseg::region_growing
{
std::unique_ptr<Grower>
MakeGrower(Gpu gpu, const GrowingOptions & options, const Shape & shape, int64_t bands)
{
  return std::make_unique<GrowerOn<Gpu>>(gpu, options, shape, bands);
}
} // namespace cudaseg::region_growing
