// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "address_space.h"

namespace cudaseg::emulator::detail
{

/** Prints the cause before a segmentation fault in `memory` takes its usual course. `memory` must never be destroyed.
 */
void
ExplainCrashesIn(const AddressSpace & memory);

} // namespace cudaseg::emulator::detail
