// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/pool.h"

#include "cudaseg/runtime/device.h"
#include "cudaseg/runtime/error.h"
#include "runtime/platform/platform.h"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

namespace cudaseg
{
namespace
{
/** Host memory is cheap to get again, and others in the process cannot ask us for it. */
constexpr size_t MaximumCachedHostBytes = size_t{ 256 } << 20;
constexpr size_t MaximumCachedBlocks = 64;

/** Large blocks are mapped apart from the C library's heap, which would keep freed ones in gaps that nothing fits. */
constexpr size_t LeastMapped = size_t{ 512 } << 10;

struct Allocation
{
  void *         data;
  size_t         capacity;
  Place          place;
  device::Stream stream = nullptr; ///< If not null, work that is queued on it may still use the memory.
};

void *
SystemAllocate(Place place, size_t bytes)
{
  if (place == HostPlace)
  {
    return bytes >= LeastMapped ? platform::MapPages(bytes) : platform::AllocateAligned(bytes, 64);
  }
  return place == PinnedPlace ? device::AllocatePinned(bytes) : device::Allocate(bytes);
}

void
SystemFree(const Allocation & allocation) noexcept
{
  if (allocation.place == HostPlace && allocation.capacity >= LeastMapped)
  {
    platform::UnmapPages(allocation.data, allocation.capacity);
  }
  else if (allocation.place == HostPlace)
  {
    platform::FreeAligned(allocation.data);
  }
  else if (allocation.place == PinnedPlace)
  {
    device::FreePinned(allocation.data);
  }
  else
  {
    if (allocation.stream != nullptr && !device::LostToFork())
    {
      device::Drain(allocation.stream);
    }
    device::Free(allocation.data, allocation.place);
  }
}

class Pool
{
public:
  /** Never destroyed, because images with static lifetime return their blocks at exit. */
  static Pool &
  Instance()
  {
    static Pool * const pool = new Pool;
    return *pool;
  }

  Allocation
  Acquire(Place place, size_t bytes, device::Stream stream)
  {
    const std::lock_guard lock(m_Mutex);
    Allocation            allocation = TakeCached(place, bytes, stream);
    if (allocation.data == nullptr)
    {
      allocation = { SystemAllocate(place, bytes), bytes, place };
    }
    if (allocation.data == nullptr && !m_Cache.empty())
    {
      FreeCached();
      allocation.data = SystemAllocate(place, bytes);
    }
    PoolUsage & usage = UsageAt(place);
    if (allocation.data == nullptr)
    {
      const std::string need = " memory: " + std::to_string(bytes) + " bytes are needed beyond the " +
                               std::to_string(usage.inUseBytes) + " in use";
      if (place < 0)
      {
        throw Error(ErrorKind::OutOfHostMemory, (place == PinnedPlace ? "out of pinned host" : "out of host") + need);
      }
      throw Error(ErrorKind::OutOfDeviceMemory,
                  "out of device" + need + ", and " + std::to_string(device::FreeBytes()) + " are free");
    }
    usage.inUseBytes += allocation.capacity;
    usage.peakBytes = std::max(usage.peakBytes, usage.inUseBytes);
    return allocation;
  }

  void
  Release(const Allocation & allocation) noexcept
  {
    const std::lock_guard lock(m_Mutex);
    PoolUsage &           usage = UsageAt(allocation.place);
    usage.inUseBytes -= allocation.capacity;
    if (allocation.place == HostPlace && usage.cachedBytes + allocation.capacity > MaximumCachedHostBytes)
    {
      SystemFree(allocation);
      return;
    }
    if (m_Cache.size() == MaximumCachedBlocks)
    {
      // The oldest block goes, but pinned memory goes last, because pinning it again is slow.
      const auto oldest = std::find_if(
        m_Cache.begin(), m_Cache.end(), [](const Allocation & block) { return block.place != PinnedPlace; });
      SystemFree(Remove(oldest != m_Cache.end() ? oldest : m_Cache.begin()));
    }
    m_Cache.push_back(allocation);
    usage.cachedBytes += allocation.capacity;
  }

  void
  Empty()
  {
    const std::lock_guard lock(m_Mutex);
    FreeCached();
    m_Host.peakBytes = m_Host.inUseBytes;
    m_Device.peakBytes = m_Device.inUseBytes;
  }

  void
  TrimHost(size_t bytes)
  {
    const std::lock_guard lock(m_Mutex);
    const auto            isPlain = [](const Allocation & block) { return block.place == HostPlace; };
    size_t                cached = 0;
    for (const Allocation & block : m_Cache)
    {
      cached += isPlain(block) ? block.capacity : 0;
    }
    while (cached > bytes)
    {
      const Allocation oldest = Remove(std::find_if(m_Cache.begin(), m_Cache.end(), isPlain));
      cached -= oldest.capacity;
      SystemFree(oldest);
    }
  }

  void
  ReleaseBlocksOf(device::Stream stream) noexcept
  {
    const std::lock_guard lock(m_Mutex);
    for (Allocation & block : m_Cache)
    {
      block.stream = block.stream == stream ? nullptr : block.stream;
    }
  }

  PoolUsage
  Usage(Place place)
  {
    const std::lock_guard lock(m_Mutex);
    return UsageAt(place);
  }

private:
  Pool()
  {
    m_Cache.reserve(MaximumCachedBlocks);
    // A child must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { Instance().m_Mutex.unlock(); };
    platform::OnFork([] { Instance().m_Mutex.lock(); }, unlock, unlock);
  }

  PoolUsage &
  UsageAt(Place place)
  {
    return place < 0 ? m_Host : m_Device;
  }

  Allocation
  Remove(std::vector<Allocation>::iterator position)
  {
    const Allocation allocation = *position;
    m_Cache.erase(position);
    UsageAt(allocation.place).cachedBytes -= allocation.capacity;
    return allocation;
  }

  /** The smallest cached block that fits and wastes at most an eighth. */
  Allocation
  TakeCached(Place place, size_t bytes, device::Stream stream)
  {
    auto best = m_Cache.end();
    for (auto it = m_Cache.begin(); it != m_Cache.end(); ++it)
    {
      if (it->place == place && (it->stream == nullptr || it->stream == stream) && it->capacity >= bytes &&
          it->capacity - bytes <= bytes / 8 && (best == m_Cache.end() || it->capacity < best->capacity))
      {
        best = it;
      }
    }
    return best == m_Cache.end() ? Allocation{ nullptr, 0, place } : Remove(best);
  }

  void
  FreeCached()
  {
    while (!m_Cache.empty())
    {
      SystemFree(Remove(m_Cache.end() - 1));
    }
  }

  std::mutex              m_Mutex;
  std::vector<Allocation> m_Cache; ///< Oldest first.
  PoolUsage               m_Host;
  PoolUsage               m_Device;
};
} // namespace

Block::Block(Place place, size_t bytes, device::Stream stream)
  : m_Place(place)
  , m_Stream(stream)
{
  if (bytes > 0)
  {
    const Allocation allocation = Pool::Instance().Acquire(place, bytes, stream);
    m_Data = allocation.data;
    m_Capacity = allocation.capacity;
  }
}

Block::~Block()
{
  if (m_Data != nullptr)
  {
    Pool::Instance().Release({ m_Data, m_Capacity, m_Place, m_Stream });
  }
}

Block::Block(Block && other) noexcept
  : m_Data(std::exchange(other.m_Data, nullptr))
  , m_Capacity(other.m_Capacity)
  , m_Place(other.m_Place)
  , m_Stream(other.m_Stream)
{}

Block &
Block::operator=(Block && other) noexcept
{
  Block taken(std::move(other));
  std::swap(m_Data, taken.m_Data);
  std::swap(m_Capacity, taken.m_Capacity);
  std::swap(m_Place, taken.m_Place);
  std::swap(m_Stream, taken.m_Stream);
  return *this;
}

void
ReleaseBlocksOf(device::Stream stream) noexcept
{
  Pool::Instance().ReleaseBlocksOf(stream);
}

Block
StagingBlock(size_t bytes)
{
  try
  {
    return { PinnedPlace, bytes };
  }
  catch (const Error & error)
  {
    if (error.Kind() != ErrorKind::OutOfHostMemory)
    {
      throw;
    }
    return { HostPlace, bytes };
  }
}

PoolUsage
GetHostPoolUsage()
{
  return Pool::Instance().Usage(HostPlace);
}

PoolUsage
GetDevicePoolUsage()
{
  return Pool::Instance().Usage(0);
}

void
EmptyPool()
{
  Pool::Instance().Empty();
}

void
TrimHostPool(size_t bytes)
{
  Pool::Instance().TrimHost(bytes);
}

void
AdviseHugePages(void * data, size_t bytes)
{
  platform::AdviseHugePages(data, bytes);
}
} // namespace cudaseg
