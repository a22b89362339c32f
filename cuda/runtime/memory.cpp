// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/memory.h"

#include "cudaseg/runtime/device.h"
#include "cudaseg/runtime/pool.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>

namespace cudaseg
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

uint64_t
AvailableHostMemory(const std::string & root)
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
