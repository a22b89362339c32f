// SPDX-License-Identifier: Apache-2.0

#include "address_space.h"

#include "sanitizers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace cudaseg::emulator::detail
{
namespace
{

constexpr std::size_t Alignment = 256;
constexpr std::byte   MarginByte{ 0xa6 };

// Freed mappings keep their addresses for a while, so that a stale pointer faults and does not find a new buffer.
constexpr std::size_t QuarantineLength = 64;

std::size_t
PageBytes()
{
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

std::size_t
RoundUp(std::size_t value, std::size_t step)
{
  return (value + step - 1) / step * step;
}

/** A key of -1 leaves the allocation's as it is, and needs no support for keys. */
void
Protect(const Allocation & allocation, int protection, int key = -1)
{
  if (pkey_mprotect(allocation.m_Mapping + PageBytes(), allocation.m_MappingBytes - 2 * PageBytes(), protection, key) !=
      0)
  {
    std::perror("CUDA emulator: mprotect");
    std::abort();
  }
}

template <typename Visit>
void
ForEachMargin(const Allocation & allocation, Visit visit)
{
  visit(allocation.m_Mapping + PageBytes(), allocation.m_Data);
  visit(allocation.m_Data + allocation.m_Bytes, allocation.m_Mapping + allocation.m_MappingBytes - PageBytes());
}

} // namespace

AddressSpace::AddressSpace()
  : m_Key(pkey_alloc(0, PKEY_DISABLE_ACCESS))
{}

void *
AddressSpace::Allocate(std::size_t bytes, int device, Random & random)
{
  if (bytes > SIZE_MAX / 2)
  {
    return nullptr;
  }
  const std::size_t mappingBytes = RoundUp(bytes, PageBytes()) + 2 * PageBytes();
  // Mapped writable, so that it is here that the system refuses a size it cannot back.
  void * mapping = mmap(nullptr, mappingBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
  {
    return nullptr;
  }
  if (mprotect(mapping, mappingBytes, PROT_NONE) != 0)
  {
    munmap(mapping, mappingBytes);
    return nullptr;
  }
  madvise(mapping, mappingBytes, MADV_HUGEPAGE); // Only a hint: it makes filling and protecting cheaper.

  auto *           begin = static_cast<std::byte *>(mapping);
  const Allocation allocation{ begin, mappingBytes, begin + mappingBytes - PageBytes() - RoundUp(bytes, Alignment),
                               bytes, device,       false };
  Protect(allocation, PROT_READ | PROT_WRITE);
  random.FillWithGarbage(allocation.m_Data, bytes);
  ForEachMargin(allocation, [](std::byte * first, std::byte * last) {
    std::fill(first, last, MarginByte);
    Forbid(first, static_cast<std::size_t>(last - first));
  });
  if (device != Allocation::Pinned)
  {
    Protect(allocation, m_Key >= 0 || m_Openings > 0 ? PROT_READ | PROT_WRITE : PROT_NONE, m_Key);
  }
  m_Allocations.emplace(reinterpret_cast<std::uintptr_t>(mapping), allocation);
  m_LiveBytes[device] += bytes;
  return allocation.m_Data;
}

bool
AddressSpace::Free(const Allocation & allocation)
{
  bool intact = true;
  Protect(allocation, PROT_READ, m_Key >= 0 ? 0 : -1); // Key 0 is open to every thread.
  ForEachMargin(allocation, [&intact](std::byte * first, std::byte * last) {
    Permit(first, static_cast<std::size_t>(last - first));
    intact = intact && std::count(first, last, MarginByte) == last - first;
  });
  Protect(allocation, PROT_NONE);
  madvise(allocation.m_Mapping, allocation.m_MappingBytes, MADV_DONTNEED);
  m_LiveBytes[allocation.m_Device] -= allocation.m_Bytes;

  m_Quarantine.push_back(reinterpret_cast<std::uintptr_t>(allocation.m_Mapping));
  m_Allocations.at(m_Quarantine.back()).m_Freed = true;
  if (m_Quarantine.size() > QuarantineLength)
  {
    const auto oldest = m_Allocations.find(m_Quarantine.front());
    munmap(oldest->second.m_Mapping, oldest->second.m_MappingBytes);
    m_Allocations.erase(oldest);
    m_Quarantine.pop_front();
  }
  return intact;
}

const Allocation *
AddressSpace::Find(std::uintptr_t address) const
{
  auto entry = m_Allocations.upper_bound(address);
  if (entry == m_Allocations.begin())
  {
    return nullptr;
  }
  --entry;
  return address - entry->first < entry->second.m_MappingBytes ? &entry->second : nullptr;
}

std::size_t
AddressSpace::LiveBytes(int device) const
{
  const auto entry = m_LiveBytes.find(device);
  return entry != m_LiveBytes.end() ? entry->second : 0;
}

std::size_t
AddressSpace::LiveDeviceBytes() const
{
  std::size_t total = 0;
  for (const auto & [device, bytes] : m_LiveBytes)
  {
    total += device != Allocation::Pinned ? bytes : 0;
  }
  return total;
}

void
AddressSpace::Open()
{
  if (Openings()++ == 0)
  {
    SetAccessible(true);
  }
}

void
AddressSpace::Close()
{
  if (--Openings() == 0)
  {
    SetAccessible(false);
  }
}

unsigned &
AddressSpace::Openings()
{
  thread_local unsigned ofThisThread = 0;
  return m_Key >= 0 ? ofThisThread : m_Openings;
}

void
AddressSpace::SetAccessible(bool accessible) const
{
  if (m_Key >= 0)
  {
    pkey_set(m_Key, accessible ? 0 : PKEY_DISABLE_ACCESS);
    return;
  }
  for (const auto & [address, allocation] : m_Allocations)
  {
    if (!allocation.m_Freed && allocation.m_Device != Allocation::Pinned)
    {
      Protect(allocation, accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
    }
  }
}

} // namespace cudaseg::emulator::detail
