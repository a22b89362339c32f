// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace cudaseg
{
enum class Backend
{
  Auto, ///< The GPU when one works and the job is worth it (see IsWorthAGpu), otherwise the CPU.
  Cpu,
  Cuda ///< The GPU, or an error.
};

/** Reads "auto", "cpu" or "cuda" in any letter case, and throws on anything else. */
Backend
ParseBackend(std::string_view name);

const char *
ToString(Backend backend);

std::ostream &
operator<<(std::ostream & stream, Backend backend);

/** What a filter without a choice of its own uses: the last SetDefaultBackend, else CUDASEG_BACKEND, else Auto. */
Backend
GetDefaultBackend();

void
SetDefaultBackend(Backend backend);

struct DeviceInfo
{
  int         index = 0;
  std::string name;
  int         major = 0;
  int         minor = 0;
  size_t      memoryBytes = 0;
};

struct CudaStatus
{
  bool                    compiled = false;
  bool                    emulated = false;
  std::string             unavailableReason; ///< Empty when there is a device.
  std::vector<DeviceInfo> devices;
};

/** Starts CUDA on the first call. Never throws for want of a driver or a device. */
const CudaStatus &
GetCudaStatus();
} // namespace cudaseg
