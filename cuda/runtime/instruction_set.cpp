// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/instruction_set.h"

#include "cudaseg/runtime/error.h"

#include <hwy/targets.h>

#include <atomic>
#include <cstdlib>

namespace cudaseg
{
namespace
{
std::atomic<bool> g_Chosen{ false };

const std::vector<int64_t> &
Targets()
{
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}
} // namespace

std::vector<std::string>
InstructionSets()
{
  std::vector<std::string> names;
  for (const int64_t target : Targets())
  {
    names.emplace_back(hwy::TargetName(target));
  }
  return names;
}

std::string
CurrentInstructionSet()
{
  detail::ApplyInstructionSetVariable();
  return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
}

void
SetInstructionSet(std::string_view name)
{
  std::string known;
  for (const int64_t target : Targets())
  {
    if (name.empty() || name == hwy::TargetName(target))
    {
      hwy::DisableTargets(name.empty() ? 0 : target - 1); // Better targets have lower bits.
      g_Chosen = true;
      return;
    }
    known += (known.empty() ? "" : ", ") + std::string(hwy::TargetName(target));
  }
  throw Error(ErrorKind::InvalidInput,
              "instruction set '" + std::string(name) + "' is not available; use one of " + known);
}

void
detail::ApplyInstructionSetVariable()
{
  if (g_Chosen)
  {
    return;
  }
  if (const char * name = std::getenv("CUDASEG_ISA"); name != nullptr && *name != '\0')
  {
    SetInstructionSet(name);
  }
}
} // namespace cudaseg
