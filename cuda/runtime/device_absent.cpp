// SPDX-License-Identifier: Apache-2.0
// The device layer of a build without CUDA. No context can take a device, so only the status is ever asked for.
#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/device.h"
#include "cudaseg/runtime/error.h"

namespace cudaseg
{
const CudaStatus &
GetCudaStatus()
{
  static const CudaStatus status{ false, false, "this build has no CUDA code; build it where nvcc is installed", {} };
  return status;
}

namespace device
{
namespace
{
[[noreturn]] void
Absent()
{
  throw Error(ErrorKind::Backend, GetCudaStatus().unavailableReason);
}
} // namespace

// clang-format off
std::string WhyUnusable(int) { return GetCudaStatus().unavailableReason; }
bool HasStarted() noexcept { return false; }
bool LostToFork() noexcept { return false; }
int Current() { Absent(); }
Scope::Scope(int) { Absent(); }
Scope::~Scope() = default;
NamedRange::NamedRange(const char *) noexcept {}
NamedRange::~NamedRange() = default;
void * Allocate(size_t) { Absent(); }
void * AllocatePinned(size_t) { Absent(); }
void Free(void *, int) noexcept {}
void FreePinned(void *) noexcept {}
size_t FreeBytes() { Absent(); }
int OwnerOf(const void *) { Absent(); }
Stream CreateStream() { Absent(); }
void DestroyStream(Stream) noexcept {}
void Synchronize(Stream) { Absent(); }
void Drain(Stream) noexcept {}
void SynchronizeAllStreams() { Absent(); }
Event CreateEvent() { Absent(); }
void DestroyEvent(Event) noexcept {}
void Record(Event, Stream) { Absent(); }
void Wait(Event) { Absent(); }
double SecondsBetween(Event, Event) { Absent(); }
void CopyAsync(void *, const void *, size_t, Direction, Stream) { Absent(); }
void FillAsync(void *, int, size_t, Stream) { Absent(); }
void Check(int, const char *) { Absent(); }
// clang-format on
} // namespace device
} // namespace cudaseg
