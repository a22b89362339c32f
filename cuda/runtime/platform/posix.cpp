// SPDX-License-Identifier: Apache-2.0
// The part of the platform layer that POSIX systems have in common.
#include "runtime/platform/platform.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace cudaseg::platform
{
namespace
{
Fault (*g_Resolve)(const void *) = nullptr;
struct sigaction g_Previous;

void
OnFault(int number, siginfo_t * info, void * machine)
{
  const bool  wasSent = info->si_code <= 0;
  const int   callersError = errno;
  const Fault fault = wasSent ? Fault::Foreign : g_Resolve(info->si_addr);
  errno = callersError;
  if (fault == Fault::Resolved)
  {
    return;
  }
  if (wasSent && g_Previous.sa_handler == SIG_IGN)
  {
    return;
  }
  const bool hasHandler = g_Previous.sa_handler != SIG_DFL && g_Previous.sa_handler != SIG_IGN;
  if (fault == Fault::Fatal || !hasHandler || (g_Previous.sa_flags & SA_RESETHAND) != 0)
  {
    std::signal(number, SIG_DFL); // On return the access is tried again, and that ends the process.
  }
  if (hasHandler)
  {
    (g_Previous.sa_flags & SA_SIGINFO) != 0 ? g_Previous.sa_sigaction(number, info, machine)
                                            : g_Previous.sa_handler(number);
  }
  else if (wasSent)
  {
    std::raise(number);
  }
}

/** Installs OnFault, and removes it when this library is unloaded. */
class FaultHandler
{
public:
  explicit FaultHandler(Fault (*resolve)(const void *))
  {
    g_Resolve = resolve;
    sigaction(SIGSEGV, nullptr, &g_Previous);
    struct sigaction action = {};
    action.sa_sigaction = OnFault;
    action.sa_mask = g_Previous.sa_mask;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | (g_Previous.sa_flags & (SA_NODEFER | SA_RESTART));
    sigaction(SIGSEGV, &action, nullptr);
  }

  ~FaultHandler()
  {
    struct sigaction current = {};
    if (sigaction(SIGSEGV, nullptr, &current) == 0 && current.sa_sigaction == OnFault)
    {
      sigaction(SIGSEGV, &g_Previous, nullptr);
    }
  }

  FaultHandler(const FaultHandler &) = delete;
  FaultHandler &
  operator=(const FaultHandler &) = delete;
};

std::error_code
LastError()
{
  return { errno, std::generic_category() };
}

/** Calls pread or pwrite, and again if a signal interrupts it. */
template <typename TCall>
std::error_code
Transfer(const TCall & call, size_t & moved)
{
  ssize_t count = call();
  while (count < 0 && errno == EINTR)
  {
    count = call();
  }
  moved = count > 0 ? count : 0;
  return count < 0 ? LastError() : std::error_code();
}
} // namespace

void
KeepEngineLoaded()
{
  if (Dl_info library{}; dladdr(&g_Previous, &library) != 0)
  {
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

void
OnFork(void (*before)(), void (*inParent)(), void (*inChild)())
{
  pthread_atfork(before, inParent, inChild);
}

size_t
PageSize()
{
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return page;
}

void *
AllocateAligned(size_t bytes, size_t alignment)
{
  void * data = nullptr;
  return posix_memalign(&data, alignment, bytes) == 0 ? data : nullptr;
}

void
FreeAligned(void * data) noexcept
{
  std::free(data);
}

void *
MapPages(size_t bytes)
{
  // More is mapped than is kept, so that the memory can start where a huge page does.
  const size_t length = bytes + HugePage;
  void * const mapped =
    length > bytes ? mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
  if (mapped == MAP_FAILED)
  {
    return nullptr;
  }
  const size_t page = PageSize();
  const size_t before = -reinterpret_cast<uintptr_t>(mapped) % HugePage;
  char * const data = static_cast<char *>(mapped) + before;
  munmap(mapped, before);
  munmap(data + (bytes + page - 1) / page * page, HugePage - before);
  AdviseHugePages(data, bytes);
  return data;
}

void
UnmapPages(void * data, size_t bytes) noexcept
{
  munmap(data, bytes);
}

void *
AllocateProtectable(size_t bytes)
{
  return AllocateAligned(bytes, PageSize());
}

void
FreeProtectable(void * data) noexcept
{
  FreeAligned(data);
}

bool
SetAccessible(void * data, size_t bytes, bool isAccessible) noexcept
{
  return mprotect(data, bytes, isAccessible ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

void
HandleFaults(Fault (*resolve)(const void *))
{
  static const FaultHandler handler(resolve);
}

void
UnblockFaults()
{
  sigset_t faults;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

void
WriteToStandardError(std::string_view text)
{
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

std::string
DefaultScratchDirectory()
{
  if (const char * directory = std::getenv("TMPDIR"); directory != nullptr && *directory != '\0')
  {
    return directory;
  }
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

std::error_code
OpenScratch(const std::string & directory, int & descriptor)
{
#ifdef O_TMPFILE
  descriptor = open(directory.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0)
  {
    return {};
  }
#endif
  // Not every file system has nameless files.
  std::string path = directory + "/.cudaseg-XXXXXX";
  descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0)
  {
    return LastError();
  }
  unlink(path.c_str());
  return {};
}

void
CloseScratch(int descriptor) noexcept
{
  close(descriptor);
}

std::error_code
WriteAt(int descriptor, uint64_t offset, const void * data, size_t bytes, size_t & moved)
{
  return Transfer([&] { return pwrite(descriptor, data, bytes, static_cast<off_t>(offset)); }, moved);
}

std::error_code
ReadAt(int descriptor, uint64_t offset, void * data, size_t bytes, size_t & moved)
{
  return Transfer([&] { return pread(descriptor, data, bytes, static_cast<off_t>(offset)); }, moved);
}

std::FILE *
OpenForAppending(const std::string & path)
{
  return std::fopen(path.c_str(), "a+be");
}

bool
TryToLock(std::FILE * file)
{
  return flock(fileno(file), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

int64_t
PositionIn(std::FILE * file)
{
  return ftello(file);
}

bool
SeekToEnd(std::FILE * file)
{
  return fseeko(file, 0, SEEK_END) == 0;
}

bool
Truncate(std::FILE * file, int64_t bytes)
{
  return ftruncate(fileno(file), bytes) == 0;
}
} // namespace cudaseg::platform
