// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace cudaseg::app
{

/** Parses the command line and runs the command that it names. Throws InputError for wrong usage. */
void
ParseAndRun(int argc, const char * const * argv);

} // namespace cudaseg::app
