// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/error.h"

#include <cstdint>
#include <string>

namespace cudaseg
{
/** The bytes that this process could still take: the least of the system's available memory, the room in each of its
 * control groups, and the room under its address-space limit. `root` is where Linux's /proc and /sys are found.
 * On Windows the limits are the memory that can still be committed, and that of the process's job object. */
uint64_t
AvailableHostMemory(const std::string & root = "");

/** What is free on the current device, or cached by the pool. */
uint64_t
AvailableDeviceMemory();

/** The part of that which one job may plan for. An eighth is left for the driver and for small buffers. */
inline uint64_t
UsableDeviceMemory()
{
  return AvailableDeviceMemory() / 8 * 7;
}

/** A size for messages, rounded up, such as "513 MiB". */
std::string
DescribeBytes(uint64_t bytes);

/** Says that a memory budget is too small, and which would do. */
class BudgetError : public Error
{
public:
  BudgetError(const std::string & message, uint64_t neededBytes)
    : Error(ErrorKind::InvalidInput, message)
    , m_NeededBytes(neededBytes)
  {}

  uint64_t
  NeededBytes() const
  {
    return m_NeededBytes;
  }

private:
  uint64_t m_NeededBytes;
};
} // namespace cudaseg
