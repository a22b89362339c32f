// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/command.h"

// Options as text: how the command reads their values, and how it describes them before any has been given.
namespace cudaseg::app
{
/** Stores a value, or throws BadValue. CLI11's own conversions drop separators, and so would read a decimal comma's
 * "1,5" as 15. */
void
ReadOption(Option & option, const std::string & text);

/** Help with the other options that it names spelled as flags. */
std::string
WithFlags(const std::string & help);

/** What stands for the value in the help. */
std::string
FormOf(const Option & option);

/** The default as it would be typed, or empty if that is no value. */
std::string
InitialText(const Option & option);

/** The default in words or as a value, or empty. */
std::string
DefaultHelp(const Option & option);
} // namespace cudaseg::app
