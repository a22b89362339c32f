// SPDX-License-Identifier: Apache-2.0
#include "watershed/relief/steps.h"

namespace cudaseg::watershed
{
std::unique_ptr<ReliefOperations>
MakeReliefOperations(Cpu cpu)
{
  return std::make_unique<ReliefOperationsOn<Cpu>>(cpu);
}
} // namespace cudaseg::watershed
