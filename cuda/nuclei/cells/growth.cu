// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/primitives/for_each.cuh"
#include "primitives/atomic.cuh"

#include "nuclei/cells/growth.h"

namespace cudaseg::nuclei
{
void
Grow(Gpu gpu, const Growth & growth, const std::optional<Reading> & maybeAbsent)
{
  GrowOn(gpu, growth, maybeAbsent);
}
} // namespace cudaseg::nuclei
