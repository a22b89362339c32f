// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"

#include <map>

// Messages are written for the command line. A Slicer module rewords them, so that they name the panel's controls.
namespace cudaseg::app
{

/** How a module's messages differ from the command's. */
struct PanelWording
{
  /** What the panel's user reads in place of a flag, or of the quoted name of one of Slicer's temporary files. */
  std::map<std::string, std::string> replacements;
  Notes                              notes; /**< What the module has to say of its arguments. */
};

/** Makes this process a module. Call it before any other thread is started. */
void
UsePanelWording(PanelWording wording);

bool
IsSlicerModule();

/** The message with the panel's names in it. Outside a module it is unchanged. */
std::string
InPanelWords(const std::string & message);

/** The module's own notes, followed by those of the run, in the panel's words. Outside a module they are unchanged. */
Notes
InPanelWords(const Notes & notes);

} // namespace cudaseg::app
