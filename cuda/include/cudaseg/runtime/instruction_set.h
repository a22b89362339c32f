// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudaseg
{
/** The vector instruction sets that are both compiled in and present on this processor, best first. */
std::vector<std::string>
InstructionSets();

/** The one that CPU filters use: the best, unless SetInstructionSet or CUDASEG_ISA names another. */
std::string
CurrentInstructionSet();

/** Chooses one of InstructionSets(), or the best for "". Results do not depend on it. Call it while no filter runs. */
void
SetInstructionSet(std::string_view name);

namespace detail
{
/** Applies CUDASEG_ISA, once. */
void
ApplyInstructionSetVariable();
} // namespace detail
} // namespace cudaseg
