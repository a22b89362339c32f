// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg
{
/** Runs a step on the back end that the settings choose. If the GPU fails under Auto, it runs it again on the CPU.
 *
 * `used` gets the back end of the last attempt, and `note` the reason why Auto took the CPU. If there is a note from an
 * earlier step, the CPU is taken at once. */
void
RunOnChosenBackend(const RunSettings &                    settings,
                   const Workload &                       workload,
                   const std::function<void(Context &)> & step,
                   Backend &                              used,
                   std::string &                          note);
} // namespace cudaseg
