// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/watershed/sequence.h"

namespace cudaseg::watershed
{
uint64_t
Run(Cpu cpu, const Problem & problem)
{
  return RunPhases(cpu, problem);
}
} // namespace cudaseg::watershed
