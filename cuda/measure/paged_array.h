// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/scratch_file.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

namespace cudaseg
{

/** An array, at first all zero bytes, that keeps to an allowance of memory and spills the rest to a scratch file.
 *
 * Each page has one place in memory, which it shares with distant pages. That suits labels, which are numbered in
 * raster order and so are used as a sliding range. */
template <typename T>
class PagedArray
{
public:
  PagedArray(std::uint64_t size, std::uint64_t memoryBytes, std::string scratch)
    : m_Scratch(std::move(scratch))
    , m_Slots(std::clamp<std::uint64_t>(memoryBytes / sizeof(Slot), 1, size / PageSize + 1))
  {
    for (std::size_t i = 0; i < m_Slots.size(); ++i)
    {
      m_Slots[i].page = i;
    }
  }

  /** A reference is valid until the next call. */
  T &
  Change(std::uint64_t index)
  {
    Slot & slot = Load(index / PageSize);
    slot.isChanged = true;
    return slot.items[index % PageSize];
  }

  const T &
  Get(std::uint64_t index)
  {
    return Load(index / PageSize).items[index % PageSize];
  }

private:
  static constexpr std::size_t PageSize = 128;

  struct Slot
  {
    std::uint64_t           page;
    bool                    isChanged;
    std::array<T, PageSize> items;
  };

  Slot &
  Load(std::uint64_t page)
  {
    Slot & slot = m_Slots[page < m_Slots.size() ? page : page % m_Slots.size()]; // Dividing is slow.
    if (slot.page != page)
    {
      if (!m_File)
      {
        m_File.emplace(m_Scratch);
      }
      if (slot.isChanged)
      {
        m_File->Write(slot.page * sizeof slot.items, slot.items.data(), sizeof slot.items);
      }
      m_File->Read(page * sizeof slot.items, slot.items.data(), sizeof slot.items);
      slot.page = page;
      slot.isChanged = false;
    }
    return slot;
  }

  std::string                m_Scratch;
  std::vector<Slot>          m_Slots;
  std::optional<ScratchFile> m_File;
};

} // namespace cudaseg
