// SPDX-License-Identifier: Apache-2.0
// The part of the platform layer that each POSIX system does in its own way, as Linux does it.
#include "runtime/platform/platform.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <thread>

namespace cudaseg::platform
{
namespace
{
/** The number after `key` on the first line of a file that starts with it. */
std::optional<uint64_t>
ReadNumber(const std::string & path, const std::string & key = "")
{
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
  {
    if (line.compare(0, key.size(), key) == 0)
    {
      char *         end = nullptr;
      const uint64_t number = std::strtoull(line.c_str() + key.size(), &end, 10);
      return end != line.c_str() + key.size() ? std::optional(number) : std::nullopt;
    }
  }
  return std::nullopt;
}

uint64_t
Less(uint64_t a, uint64_t b)
{
  return a > b ? a - b : 0;
}

/** The least room in a control group and those above it. The cache of files counts as free. */
uint64_t
RoomInGroups(const std::string & mount, std::string group, bool version2)
{
  uint64_t room = UINT64_MAX;
  for (group += '/'; !group.empty();)
  {
    group.erase(group.rfind('/'));
    const std::string files = mount + group + "/memory.";
    if (const auto limit = ReadNumber(files + (version2 ? "max" : "limit_in_bytes")))
    {
      const std::string total = version2 ? "" : "total_";
      const uint64_t    cache = ReadNumber(files + "stat", total + "inactive_file ").value_or(0) +
                                ReadNumber(files + "stat", total + "active_file ").value_or(0);
      room = std::min(
        room, Less(*limit, Less(ReadNumber(files + (version2 ? "current" : "usage_in_bytes")).value_or(0), cache)));
    }
  }
  return room;
}
} // namespace

int
CountAllowedProcessors()
{
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed)
                                                              : static_cast<int>(std::thread::hardware_concurrency());
}

void
AllowAllProcessors()
{
  cpu_set_t all;
  std::memset(&all, 0xff, sizeof(all));
  sched_setaffinity(0, sizeof(all), &all);
}

uint64_t
ThreadNumber()
{
  return static_cast<uint64_t>(syscall(SYS_gettid));
}

uint64_t
AvailableMemory(const std::string & root)
{
  const auto installed = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  uint64_t   room = ReadNumber(root + "/proc/meminfo", "MemAvailable:").value_or(installed / 2048) * 1024;

  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);)
  {
    if (line.compare(0, 4, "0::/") == 0)
    {
      room = std::min(room, RoomInGroups(root + "/sys/fs/cgroup", line.substr(3), true));
    }
    else if (const size_t at = line.find(":memory:/"); at != std::string::npos)
    {
      room = std::min(room, RoomInGroups(root + "/sys/fs/cgroup/memory", line.substr(at + 8), false));
    }
  }

  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
  {
    room = std::min(room, Less(limit.rlim_cur, ReadNumber(root + "/proc/self/status", "VmSize:").value_or(0) * 1024));
  }
  return room;
}

void
AdviseHugePages(void * data, size_t bytes)
{
  const size_t head = -reinterpret_cast<uintptr_t>(data) % HugePage;
  if (bytes >= head + HugePage)
  {
    madvise(static_cast<char *>(data) + head, (bytes - head) / HugePage * HugePage, MADV_HUGEPAGE);
  }
}

bool
ReplacePages(void * data, size_t bytes, const std::function<void(void *)> & fill)
{
  void * const fresh = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED)
  {
    return false;
  }
  try
  {
    AdviseHugePages(fresh, bytes);
    fill(fresh);
  }
  catch (...)
  {
    munmap(fresh, bytes);
    throw;
  }
  if (mremap(fresh, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, data) == MAP_FAILED)
  {
    munmap(fresh, bytes);
    return false;
  }
  return true;
}

void
WillRead(int descriptor, uint64_t offset, size_t bytes)
{
  posix_fadvise(descriptor, static_cast<off_t>(offset), static_cast<off_t>(bytes), POSIX_FADV_WILLNEED);
}
} // namespace cudaseg::platform
