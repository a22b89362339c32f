// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/device.h"

#include <cstddef>

namespace cudaseg
{
/** Where memory lies: one of these two, or a device's index. */
using Place = int;
inline constexpr Place HostPlace = -1;
inline constexpr Place PinnedPlace = -2;

/** Memory from the pool, returned on destruction. No queued work may still use it then, except on its own stream. */
class Block
{
public:
  Block() = default;

  /** Uninitialised. A device must be current to allocate on it. Throws, naming the bytes, if there is no room.
   *
   * A block that is given a stream is for that stream's work alone, which may still be queued when it is returned.
   * Until ReleaseBlocksOf is called, the pool hands it out again only for the same stream. */
  Block(Place place, size_t bytes, device::Stream stream = nullptr);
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
  void *         m_Data = nullptr;
  size_t         m_Capacity = 0;
  Place          m_Place = HostPlace;
  device::Stream m_Stream = nullptr;
};

/** Tells the pool that a stream has no queued work, so that the blocks that it has returned are free for any use. */
void
ReleaseBlocksOf(device::Stream stream) noexcept;

/** Pinned memory or, where no more can be pinned, pageable memory, whose copies then overlap with nothing. */
Block
StagingBlock(size_t bytes);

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

/** Gives back cached host memory, oldest first, until at most `bytes` of it are left. Pinned memory stays and
 * does not count, because there is little of it and pinning it again is slow. */
void
TrimHostPool(size_t bytes);

/** Asks the system to back a large, untouched range with huge pages, which makes first writes several times faster. */
void
AdviseHugePages(void * data, size_t bytes);
} // namespace cudaseg
