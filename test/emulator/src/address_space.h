// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "random.h"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>

namespace cudaseg::emulator::detail
{

/** A mapping of its own: a guard page, a margin, the caller's bytes, a margin of under 256 bytes, a guard page. */
struct Allocation
{
  /** The device of pinned host memory, which the host and every device can reach. */
  static constexpr int Pinned = -1;

  std::byte * m_Mapping;
  std::size_t m_MappingBytes;
  std::byte * m_Data;
  std::size_t m_Bytes;
  int         m_Device;
  bool        m_Freed;

  [[nodiscard]] bool
  Holds(const void * pointer, std::size_t bytes) const
  {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(m_Data);
    return !m_Freed && offset <= m_Bytes && bytes <= m_Bytes - offset;
  }
};

/** Device and pinned memory. Device memory is inaccessible except between Open and Close.
 *
 * With a protection key, opening costs one instruction and serves only the calling thread. Without, it costs a system
 * call for each allocation and serves every thread. */
class AddressSpace
{
public:
  AddressSpace();

  /** Null if the system refuses. */
  void *
  Allocate(std::size_t bytes, int device, Random & random);

  /** False if something wrote to the allocation's margins. */
  bool
  Free(const Allocation & allocation);

  /** The allocation, live or lately freed, whose mapping holds the address. Null for ordinary host memory. */
  [[nodiscard]] const Allocation *
  Find(std::uintptr_t address) const;

  [[nodiscard]] const Allocation *
  Find(const void * pointer) const
  {
    return Find(reinterpret_cast<std::uintptr_t>(pointer));
  }

  [[nodiscard]] std::size_t
  LiveBytes(int device) const;

  [[nodiscard]] std::size_t
  LiveDeviceBytes() const;

  /** Calls nest, and each thread closes what it opened. */
  void
  Open();

  void
  Close();

private:
  unsigned &
  Openings();

  void
  SetAccessible(bool accessible) const;

  std::map<std::uintptr_t, Allocation> m_Allocations;
  std::map<int, std::size_t>           m_LiveBytes;
  std::deque<std::uintptr_t>           m_Quarantine;
  unsigned                             m_Openings = 0;
  int                                  m_Key; ///< Negative if the system has none to give.
};

} // namespace cudaseg::emulator::detail
