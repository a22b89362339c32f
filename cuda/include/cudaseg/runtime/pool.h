// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>

namespace cudaseg
{
/** Where memory lies: one of these two, or a device's index. */
using Place = int;
inline constexpr Place HostPlace = -1;
inline constexpr Place PinnedPlace = -2;

/** Memory from the pool, returned on destruction. No queued work may still use it then; Buffer sees to that. */
class Block
{
public:
  Block() = default;

  /** Uninitialised. A device must be current to allocate on it. Throws, naming the bytes, if there is no room. */
  Block(Place place, size_t bytes);
  ~Block();
  Block(Block && other) noexcept;
  Block &
  operator=(Block && other) noexcept;

  void *
  Data() const
  {
    return m_Data;
  }
  Place
  GetPlace() const
  {
    return m_Place;
  }

private:
  void * m_Data = nullptr;
  size_t m_Capacity = 0;
  Place  m_Place = HostPlace;
};

struct PoolUsage
{
  size_t inUseBytes = 0;
  size_t peakBytes = 0; ///< The most in use at once since the pool was last emptied.
  size_t cachedBytes = 0;
};

/** Host usage includes pinned memory; device usage is summed over devices. */
PoolUsage
GetHostPoolUsage();
PoolUsage
GetDevicePoolUsage();

/** Gives all cached memory back to the system and the driver. */
void
EmptyPool();

/** Gives back cached host memory, oldest first, until at most `bytes` of it are left. */
void
TrimHostPool(size_t bytes);

/** Asks the system to back a large, untouched range with huge pages, which makes first writes several times faster. */
void
AdviseHugePages(void * data, size_t bytes);
} // namespace cudaseg
