// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/memory.h"

#include "cudaseg/runtime/device.h"
#include "cudaseg/runtime/pool.h"
#include "runtime/platform/platform.h"

namespace cudaseg
{
uint64_t
AvailableHostMemory(const std::string & root)
{
  return platform::AvailableMemory(root);
}

uint64_t
AvailableDeviceMemory()
{
  return device::FreeBytes() + GetDevicePoolUsage().cachedBytes;
}

std::string
DescribeBytes(uint64_t bytes)
{
  const int shift = bytes > (uint64_t{ 10 } << 20) ? 20 : 10;
  return std::to_string((bytes >> shift) + (bytes % (uint64_t{ 1 } << shift) != 0 ? 1 : 0)) +
         (shift == 20 ? " MiB" : " KiB");
}
} // namespace cudaseg
