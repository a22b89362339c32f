// SPDX-License-Identifier: Apache-2.0
#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "watershed/relief/steps.h"

namespace cudaseg::watershed
{
std::unique_ptr<ReliefOperations>
MakeReliefOperations(Gpu gpu)
{
  return std::make_unique<ReliefOperationsOn<Gpu>>(gpu);
}
} // namespace cudaseg::watershed
