// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/region_growing/sequence.h"

namespace cudaseg::growing
{
std::unique_ptr<Grower>
MakeGrower(Cpu cpu, const GrowingOptions & options, const Shape & shape, int64_t bands)
{
  return std::make_unique<GrowerOn<Cpu>>(cpu, options, shape, bands);
}
} // namespace cudaseg::growing
