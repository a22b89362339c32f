// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

namespace cudaseg::app
{

/** The standard error that the program started with. It stays valid while LibraryGuard diverts descriptor 2. */
int
ConsoleDescriptor();

/** Erases the progress bar and prints "cudaseg: KIND: MESSAGE" as one line. Safe from any thread. */
void
PrintMessage(std::string_view kind, std::string_view message);

/** Turns the progress bar on, provided that standard error is a terminal. */
void
EnableProgress();

/** Shows the current stage and the completed fraction of the whole run. Safe from any thread. */
void
ShowProgress(std::string_view stage, double fraction);

void
EraseProgress();

} // namespace cudaseg::app
