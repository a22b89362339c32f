// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

namespace cudaseg::app
{

/** Parses what follows the program's name, and runs the command that it names. Throws InputError for wrong usage. */
void
ParseAndRun(const std::vector<std::string> & arguments);

} // namespace cudaseg::app
