// SPDX-License-Identifier: Apache-2.0
// The platform layer on Windows.
#include "runtime/platform/platform.h"

#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <psapi.h>
#include <sys/stat.h>
#include <winioctl.h>

#include <algorithm>
#include <atomic>
#include <bitset>
#include <cerrno>
#include <cstring>
#include <memory>
#include <thread>

namespace cudaseg::platform
{
namespace
{
Fault (*g_Resolve)(const void *) = nullptr;

LONG CALLBACK
OnException(EXCEPTION_POINTERS * exception)
{
  const EXCEPTION_RECORD & record = *exception->ExceptionRecord;
  if (record.ExceptionCode != EXCEPTION_ACCESS_VIOLATION || record.NumberParameters < 2)
  {
    return EXCEPTION_CONTINUE_SEARCH;
  }
  const int   callersErrno = errno;
  const DWORD callersError = GetLastError();
  const Fault fault = g_Resolve(reinterpret_cast<const void *>(record.ExceptionInformation[1]));
  errno = callersErrno;
  SetLastError(callersError);
  return fault == Fault::Resolved ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

/** Installs OnException, and removes it when this library is unloaded. */
class FaultHandler
{
public:
  explicit FaultHandler(Fault (*resolve)(const void *))
  {
    g_Resolve = resolve;
    m_Registration = AddVectoredExceptionHandler(TRUE, OnException);
  }

  ~FaultHandler() { RemoveVectoredExceptionHandler(m_Registration); }

  FaultHandler(const FaultHandler &) = delete;
  FaultHandler &
  operator=(const FaultHandler &) = delete;

private:
  void * m_Registration;
};

/** Windows cannot move pages to another address. So protectable pages are a view of a section, which a second view can
 * write to while the first is inaccessible. The page before them holds the section's handle. */
HANDLE &
SectionOf(void * data)
{
  return *reinterpret_cast<HANDLE *>(static_cast<char *>(data) - PageSize());
}

std::error_code
LastError()
{
  return { static_cast<int>(GetLastError()), std::system_category() };
}

/** Text that is not UTF-8 becomes the empty string, which names no file. */
std::wstring
ToUtf16(const std::string & text)
{
  std::wstring wide(text.size(), 0);
  const auto   size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text.data(), size, wide.data(), size));
  return wide;
}

std::string
ToUtf8(const std::wstring & wide)
{
  constexpr int MostBytesPerUnit = 3;
  const auto    size = static_cast<int>(wide.size());
  std::string   text(MostBytesPerUnit * wide.size(), 0);
  text.resize(
    WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, text.data(), MostBytesPerUnit * size, nullptr, nullptr));
  return text;
}

HANDLE
HandleOf(int descriptor)
{
  return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
}

OVERLAPPED
AtOffset(uint64_t offset)
{
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  return position;
}

/** How much of a transfer one call takes, since its count has 32 bits. */
DWORD
FirstPartOf(size_t bytes)
{
  return static_cast<DWORD>(std::min(bytes, size_t{ 1 } << 30));
}

/** The memory that this process may still commit under the limits of its job object, as in a container. What the job's
 * other processes hold is not known. */
uint64_t
RoomInJob()
{
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  PROCESS_MEMORY_COUNTERS              own{};
  if (!QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof(job), nullptr) ||
      !GetProcessMemoryInfo(GetCurrentProcess(), &own, sizeof(own)))
  {
    return UINT64_MAX;
  }
  const DWORD    flags = job.BasicLimitInformation.LimitFlags;
  const uint64_t limit =
    std::min<uint64_t>((flags & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0 ? job.ProcessMemoryLimit : UINT64_MAX,
                       (flags & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0 ? job.JobMemoryLimit : UINT64_MAX);
  return limit - std::min<uint64_t>(limit, own.PagefileUsage);
}
} // namespace

int
CountAllowedProcessors()
{
  // The mask is 0 if the process has threads in several groups of processors.
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  return static_cast<int>(allowed != 0 ? std::bitset<64>(allowed).count() : std::thread::hardware_concurrency());
}

void
AllowAllProcessors()
{
  // A new thread has the processors of its process, whichever its parent is bound to.
}

uint64_t
ThreadNumber()
{
  return GetCurrentThreadId();
}

void
KeepEngineLoaded()
{
  HMODULE library = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t *>(&g_Resolve),
                     &library);
}

void
OnFork(void (*)(), void (*)(), void (*)())
{
  // A process cannot fork on Windows.
}

uint64_t
AvailableMemory(const std::string &)
{
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  GlobalMemoryStatusEx(&status);
  return std::min<uint64_t>({ status.ullAvailPhys, status.ullAvailPageFile, RoomInJob() });
}

size_t
PageSize()
{
  SYSTEM_INFO system{};
  GetSystemInfo(&system);
  return system.dwPageSize;
}

void *
AllocateAligned(size_t bytes, size_t alignment)
{
  return _aligned_malloc(bytes, alignment);
}

void
FreeAligned(void * data) noexcept
{
  _aligned_free(data);
}

void *
MapPages(size_t bytes)
{
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void
UnmapPages(void * data, size_t) noexcept
{
  VirtualFree(data, 0, MEM_RELEASE);
}

void
AdviseHugePages(void *, size_t)
{
  // Windows gives large pages only to an account with a privilege that users lack, and never to existing memory.
}

void *
AllocateProtectable(size_t bytes)
{
  const uint64_t length = bytes + PageSize();
  if (length < bytes)
  {
    return nullptr;
  }
  const HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE,
                                            nullptr,
                                            PAGE_READWRITE,
                                            static_cast<DWORD>(length >> 32U),
                                            static_cast<DWORD>(length),
                                            nullptr);
  if (section == nullptr)
  {
    return nullptr;
  }
  void * const view = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0);
  if (view == nullptr)
  {
    CloseHandle(section);
    return nullptr;
  }
  void * const data = static_cast<char *>(view) + PageSize();
  SectionOf(data) = section;
  return data;
}

void
FreeProtectable(void * data) noexcept
{
  if (data != nullptr)
  {
    CloseHandle(SectionOf(data));
    UnmapViewOfFile(&SectionOf(data));
  }
}

bool
SetAccessible(void * data, size_t bytes, bool isAccessible) noexcept
{
  DWORD previous = 0;
  return VirtualProtect(data, bytes, isAccessible ? PAGE_READWRITE : PAGE_NOACCESS, &previous) != 0;
}

bool
ReplacePages(void * data, size_t bytes, const std::function<void(void *)> & fill)
{
  // `fill` does not write to the second view itself, because the old contents must be whole if it throws.
  const auto                                              unmap = [bytes](void * pages) { UnmapPages(pages, bytes); };
  const std::unique_ptr<void, decltype(unmap)>            fresh(MapPages(bytes), unmap);
  const std::unique_ptr<void, decltype(&UnmapViewOfFile)> view(MapViewOfFile(SectionOf(data), FILE_MAP_WRITE, 0, 0, 0),
                                                               UnmapViewOfFile);
  if (!fresh || !view)
  {
    return false;
  }
  fill(fresh.get());
  std::memcpy(static_cast<char *>(view.get()) + PageSize(), fresh.get(), bytes);
  return SetAccessible(data, bytes, true);
}

void
HandleFaults(Fault (*resolve)(const void *))
{
  static const FaultHandler handler(resolve);
}

void
UnblockFaults()
{
  // A thread cannot block faults on Windows.
}

void
WriteToStandardError(std::string_view text)
{
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), text.data(), FirstPartOf(text.size()), &written, nullptr);
}

std::string
DefaultScratchDirectory()
{
  std::wstring directory(MAX_PATH + 1, 0);
  directory.resize(GetTempPathW(static_cast<DWORD>(directory.size()), directory.data()));
  return ToUtf8(directory);
}

std::error_code
OpenScratch(const std::string & directory, int & descriptor)
{
  static std::atomic<uint64_t> files{ 0 };
  const bool                   endsInSeparator = directory.find_last_of("/\\") + 1 == directory.size();
  const std::string            stem =
    directory + (endsInSeparator ? "" : "\\") + ".cudaseg-" + std::to_string(GetCurrentProcessId());
  HANDLE file = INVALID_HANDLE_VALUE;
  while (file == INVALID_HANDLE_VALUE)
  {
    file = CreateFileW(ToUtf16(stem + "-" + std::to_string(files++)).c_str(),
                       GENERIC_READ | GENERIC_WRITE,
                       0,
                       nullptr,
                       CREATE_NEW,
                       FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE,
                       nullptr);
    if (file == INVALID_HANDLE_VALUE && GetLastError() != ERROR_FILE_EXISTS)
    {
      return LastError();
    }
  }
  // A file system without sparse files refuses this, and fills the gaps with zeros.
  DWORD returned = 0;
  DeviceIoControl(file, FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, &returned, nullptr);
  descriptor = _open_osfhandle(reinterpret_cast<intptr_t>(file), _O_RDWR | _O_NOINHERIT);
  if (descriptor < 0)
  {
    CloseHandle(file);
    return std::make_error_code(std::errc::too_many_files_open);
  }
  return {};
}

void
CloseScratch(int descriptor) noexcept
{
  _close(descriptor);
}

std::error_code
WriteAt(int descriptor, uint64_t offset, const void * data, size_t bytes, size_t & moved)
{
  OVERLAPPED position = AtOffset(offset);
  DWORD      count = 0;
  const bool isDone = WriteFile(HandleOf(descriptor), data, FirstPartOf(bytes), &count, &position) != 0;
  moved = count;
  return isDone ? std::error_code() : LastError();
}

std::error_code
ReadAt(int descriptor, uint64_t offset, void * data, size_t bytes, size_t & moved)
{
  OVERLAPPED position = AtOffset(offset);
  DWORD      count = 0;
  const bool isDone = ReadFile(HandleOf(descriptor), data, FirstPartOf(bytes), &count, &position) != 0;
  moved = count;
  return isDone || GetLastError() == ERROR_HANDLE_EOF ? std::error_code() : LastError();
}

void
WillRead(int, uint64_t, size_t)
{
  // Windows takes no such advice for a file that is not mapped.
}

std::FILE *
OpenForAppending(const std::string & path)
{
  const int descriptor =
    _wopen(ToUtf16(path).c_str(), _O_RDWR | _O_CREAT | _O_APPEND | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
  std::FILE * const file = descriptor >= 0 ? _fdopen(descriptor, "a+b") : nullptr;
  if (descriptor >= 0 && file == nullptr)
  {
    _close(descriptor);
  }
  return file;
}

bool
TryToLock(std::FILE * file)
{
  // Other programs cannot even read what is locked, so the lock is on one byte far beyond the end.
  OVERLAPPED position = AtOffset(uint64_t{ 1 } << 62);
  return LockFileEx(HandleOf(_fileno(file)), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &position) !=
           0 ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

int64_t
PositionIn(std::FILE * file)
{
  return _ftelli64(file);
}

bool
SeekToEnd(std::FILE * file)
{
  return _fseeki64(file, 0, SEEK_END) == 0;
}

bool
Truncate(std::FILE * file, int64_t bytes)
{
  return _chsize_s(_fileno(file), bytes) == 0;
}
} // namespace cudaseg::platform
