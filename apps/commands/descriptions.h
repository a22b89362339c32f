// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/option.h"

namespace cudaseg::app
{

/** Every command, with its options at their defaults. */
std::vector<Command>
DescribeCommands();

} // namespace cudaseg::app
