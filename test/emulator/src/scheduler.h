// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "emulated/launch.h"

#include <cstdint>
#include <string>

namespace cudaseg::emulator::detail
{

/** Runs every thread of a launch on the calling host thread, in an order that `seed` decides. Returns what stopped
 * the kernel, or an empty string. Only one may run at a time in the process. */
std::string
RunGrid(const cudaLaunchConfig_t & config, const KernelCall & call, std::uint64_t seed);

} // namespace cudaseg::emulator::detail
