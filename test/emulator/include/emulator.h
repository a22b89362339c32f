// SPDX-License-Identifier: Apache-2.0
#pragma once

// What a test can ask of the emulator beyond the CUDA API. Any host thread may call these.

#include <cstddef>
#include <cstdint>

struct CUstream_st;

namespace cudaseg::emulator
{

/** Restarts the sequence that orders threads, blocks and streams and that fills fresh memory. */
void
SetSeed(std::uint64_t seed);

/** Zero behaves as a machine without a driver. */
void
SetDeviceCount(int count);

/** The capacity of each device. */
void
SetMemorySize(std::size_t bytes);

/** Bytes requested and not yet freed, over all devices. */
std::size_t
LiveDeviceBytes();

std::size_t
LivePinnedBytes();

enum class Operation
{
  Allocation, ///< cudaMalloc, cudaMallocHost and cudaHostAlloc; fails with cudaErrorMemoryAllocation
  Copy,       ///< cudaMemcpy and cudaMemcpyAsync; fails with cudaErrorUnknown
  Launch      ///< cudaLaunchKernelEx; fails with cudaErrorLaunchOutOfResources
};

/** Lets `calls` such operations through and fails the next one, once. Replaces any earlier request. */
void
FailAfter(Operation operation, std::size_t calls);

/** Whether the failure last requested by FailAfter has happened. */
bool
FailureFired();

/** Finishes queued work, clears errors and injected failures, and takes the settings from the environment again.
 * Allocations, streams and events stay valid, because a pool may hold them from one test to the next. */
void
Reset();

/** What `extern __shared__` would name. Only for device code. */
void *
DynamicSharedMemory();

/** Lets host code stand in for device work on a stream, as Thrust's sequential back end must: drains the stream and
 * keeps device memory accessible. It holds no lock, so the code inside may take its own and call the CUDA API. */
class DeviceScope
{
public:
  /** Throws std::invalid_argument if the current device has no such stream. */
  explicit DeviceScope(CUstream_st * stream);
  ~DeviceScope();

  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &
  operator=(const DeviceScope &) = delete;
};

} // namespace cudaseg::emulator
