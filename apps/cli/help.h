// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/command.h"

// What helps a user to find the right words: headings and examples for --help, and suggestions for mistakes.
namespace cudaseg::app
{
/** The heading under which --help lists an option. */
std::string
GroupOf(const Option & option);

/** The text that ends a command's --help. */
std::string
DescribeExamples(const Command & command);

/** Names the first argument that is no command or no option of its command, and the one that was probably meant. It is
 * empty if there is none. */
std::string
DescribeUnknownWord(const std::vector<std::string> & arguments, const std::vector<Command> & commands);
} // namespace cudaseg::app
