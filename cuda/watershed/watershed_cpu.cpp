// SPDX-License-Identifier: Apache-2.0
#include "watershed/sequence.h"

namespace cudaseg::watershed
{
std::unique_ptr<Operations>
MakeOperations(Cpu cpu)
{
  return std::make_unique<OperationsOn<Cpu>>(cpu);
}
} // namespace cudaseg::watershed
