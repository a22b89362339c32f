// SPDX-License-Identifier: Apache-2.0
#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "watershed/sequence.h"

namespace cudaseg::watershed
{
std::unique_ptr<Operations>
MakeOperations(Gpu gpu)
{
  return std::make_unique<OperationsOn<Gpu>>(gpu);
}
} // namespace cudaseg::watershed
