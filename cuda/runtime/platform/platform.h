// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>

/** All that the engine asks of the operating system beyond standard C++. Every path is UTF-8.
 *
 * windows.cpp defines all of it. Elsewhere posix.cpp defines what POSIX systems have in common, and linux.cpp the rest,
 * so another such system needs a file in place of linux.cpp. */
namespace cudaseg::platform
{
// Threads and the process.

/** The number of processors that the calling thread may run on. */
int
CountAllowedProcessors();

/** Lets the calling thread run on every processor. The system still keeps it to those of its container or batch job. */
void
AllowAllProcessors();

/** A number below 2^32 that no other living thread has. A handler of faults may ask for it. */
uint64_t
ThreadNumber();

/** Keeps the library that holds the engine in memory until the process ends, even if its user unloads it. */
void
KeepEngineLoaded();

/** Has functions called before each fork, and after it in the parent and in the child. Any of them may be null. */
void
OnFork(void (*before)(), void (*inParent)(), void (*inChild)());

// Memory. A function that allocates returns null if there is no room.

/** What AvailableHostMemory describes. */
uint64_t
AvailableMemory(const std::string & root);

size_t
PageSize();

/** Memory from the heap. The alignment is a power of two, and no less than the size of a pointer. */
void *
AllocateAligned(size_t bytes, size_t alignment);
void
FreeAligned(void * data) noexcept;

/** The size of a huge page on x86-64, and on ARM with pages of 4 KiB. */
inline constexpr size_t HugePage = size_t{ 2 } << 20;

/** Pages that go back to the system as soon as they are unmapped. They are huge ones where the system offers that. */
void *
MapPages(size_t bytes);
void
UnmapPages(void * data, size_t bytes) noexcept;

/** Asks for huge pages in a range that has not been touched. */
void
AdviseHugePages(void * data, size_t bytes);

// Protected pages, and the faults of accessing them. Each size is a multiple of PageSize().

/** Untouched pages for SetAccessible and ReplacePages, which take the pointer as it is given here. */
void *
AllocateProtectable(size_t bytes);
void
FreeProtectable(void * data) noexcept;

/** Returns false if the system refuses. */
bool
SetAccessible(void * data, size_t bytes, bool isAccessible) noexcept;

/** Has `fill` write new contents for inaccessible pages elsewhere, and then makes the pages accessible with all of
 * those contents. Returns false if there is no room. The pages stay inaccessible then, and also if `fill` throws. */
bool
ReplacePages(void * data, size_t bytes, const std::function<void(void *)> & fill);

enum class Fault
{
  Resolved, ///< The access is tried again.
  Fatal,    ///< It was in protected pages that must stay so. Other handlers are told, and the process ends.
  Foreign   ///< It is left to other handlers.
};

/** Has `resolve` called with the address of each invalid access, on the thread that made it, until the engine is
 * unloaded. Only the first call has any effect. */
void HandleFaults(Fault (*resolve)(const void * address));

/** Lets the calling thread take faults even if it was started from a handler of one. */
void
UnblockFaults();

/** Writes to standard error without a lock or an allocation, so a handler of faults may call it. */
void
WriteToStandardError(std::string_view text);

// Scratch files, which are known by a descriptor of the C library. Any thread may read and write them.

std::string
DefaultScratchDirectory();

/** Makes a private, sparse file that vanishes when it is closed or the process ends. */
std::error_code
OpenScratch(const std::string & directory, int & descriptor);
void
CloseScratch(int descriptor) noexcept;

/** These move up to `bytes`, and set `moved` to how many. Reading moves none only at the end of the file. */
std::error_code
WriteAt(int descriptor, uint64_t offset, const void * data, size_t bytes, size_t & moved);
std::error_code
ReadAt(int descriptor, uint64_t offset, void * data, size_t bytes, size_t & moved);

/** Asks the system to start reading a range ahead of time. */
void
WillRead(int descriptor, uint64_t offset, size_t bytes);

// Streams of the C library, at any size of file. A failure sets errno.

/** Opens a binary file to be read anywhere and written at its end, and makes it if there is none. A program that this
 * process starts does not inherit it. Returns null if it fails. */
std::FILE *
OpenForAppending(const std::string & path);

/** Locks a file until it is closed. Returns false only if it is locked already, since not every file system has locks.
 */
bool
TryToLock(std::FILE * file);

int64_t
PositionIn(std::FILE * file);

/** These return false if they fail. */
bool
SeekToEnd(std::FILE * file);
bool
Truncate(std::FILE * file, int64_t bytes);
} // namespace cudaseg::platform
