// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "cudaseg/watershed/sequence.h"

namespace cudaseg::watershed
{
uint64_t
Run(Gpu gpu, const Problem & problem)
{
  return RunPhases(gpu, problem);
}
} // namespace cudaseg::watershed
