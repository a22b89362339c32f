// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>

namespace cudaseg
{
/** The bytes that this process could still take: the least of the system's available memory, the room in each of its
 * control groups, and the room under its address-space limit. `root` is where /proc and /sys are found. */
uint64_t
AvailableHostMemory(const std::string & root = "");

/** A size for messages, rounded up, such as "513 MiB". */
std::string
DescribeBytes(uint64_t bytes);
} // namespace cudaseg
