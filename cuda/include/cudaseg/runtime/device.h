// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>

/** The engine's only door to the CUDA runtime API, launches aside, in types that need no CUDA header. Every call is
 * checked and throws cudaseg::Error. A build without CUDA links device_absent.cpp instead of device.cu. */
namespace cudaseg::device
{
using Stream = void *;
using Event = void *;

/** Why `index` cannot run the engine's kernels, or "" if it can. -1 means the calling thread's current device. */
std::string
WhyUnusable(int index);

/** Whether this process has already paid for starting CUDA. Asking does not start it. */
bool
HasStarted() noexcept;

/** True in a process forked after CUDA started, where no CUDA call may be made. */
bool
LostToFork() noexcept;

int
Current();

/** Makes a device current, and puts the caller's back. */
class Scope
{
public:
  explicit Scope(int index);
  ~Scope();
  Scope(const Scope &) = delete;
  Scope &
  operator=(const Scope &) = delete;

  int
  Previous() const
  {
    return m_Previous;
  }

private:
  int m_Previous = 0;
};

/** Marks its lifetime on the timeline of a profiler such as Nsight Systems, through NVTX. Without one it does nothing.
 */
class NamedRange
{
public:
  explicit NamedRange(const char * name) noexcept;
  ~NamedRange();
  NamedRange(const NamedRange &) = delete;
  NamedRange &
  operator=(const NamedRange &) = delete;
};

/** These two return null when memory has run out. */
void *
Allocate(size_t bytes);
void *
AllocatePinned(size_t bytes);

void
Free(void * data, int index) noexcept;
void
FreePinned(void * data) noexcept;

size_t
FreeBytes();

/** The device that holds `data`. Throws if it is not device memory. */
int
OwnerOf(const void * data);

Stream
CreateStream();
void
DestroyStream(Stream stream) noexcept;
void
Synchronize(Stream stream);
/** Waits, and ignores errors: for destructors. */
void
Drain(Stream stream) noexcept;
void
SynchronizeAllStreams();

Event
CreateEvent();
void
DestroyEvent(Event event) noexcept;
void
Record(Event event, Stream stream);
void
Wait(Event event);
double
SecondsBetween(Event first, Event second);

enum class Direction
{
  ToDevice,
  ToHost,
  OnDevice
};

void
CopyAsync(void * to, const void * from, size_t bytes, Direction direction, Stream stream);
void
FillAsync(void * data, int byte, size_t bytes, Stream stream);

/** Throws unless `code`, a cudaError_t, is success. */
void
Check(int code, const char * what);
} // namespace cudaseg::device
