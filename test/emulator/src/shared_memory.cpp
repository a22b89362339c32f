// SPDX-License-Identifier: Apache-2.0

#include "shared_memory.h"

#include <algorithm>
#include <cstring>

namespace cudaseg::emulator::detail
{

void
SharedMemory::Reset(std::size_t dynamicBytes, Random & random)
{
  m_Functions.clear();
  m_StaticBytes = 0;
  m_DynamicBytes = dynamicBytes;
  m_Dynamic.reset();
  if (dynamicBytes > 0)
  {
    // A new allocation for each block has exact bounds for AddressSanitizer and no history for ThreadSanitizer.
    m_Dynamic = std::make_unique<std::byte[]>(dynamicBytes);
    random.FillWithGarbage(m_Dynamic.get(), dynamicBytes);
  }
}

bool
SharedMemory::Holds(const StaticShared & function) const
{
  return std::find(m_Functions.begin(), m_Functions.end(), &function) != m_Functions.end();
}

void
SharedMemory::Add(const StaticShared & function, Random & random)
{
  m_Functions.push_back(&function);
  for (const auto & variable : function.m_Variables)
  {
    random.FillWithGarbage(variable.m_Address, variable.m_Bytes);
    m_StaticBytes += variable.m_Bytes;
  }
}

void
SharedMemory::Save()
{
  m_Saved.resize(m_StaticBytes);
  std::byte * saved = m_Saved.data();
  for (const StaticShared * function : m_Functions)
  {
    for (const auto & variable : function->m_Variables)
    {
      std::memcpy(saved, variable.m_Address, variable.m_Bytes);
      saved += variable.m_Bytes;
    }
  }
}

void
SharedMemory::Restore() const
{
  const std::byte * saved = m_Saved.data();
  for (const StaticShared * function : m_Functions)
  {
    for (const auto & variable : function->m_Variables)
    {
      std::memcpy(variable.m_Address, saved, variable.m_Bytes);
      saved += variable.m_Bytes;
    }
  }
}

} // namespace cudaseg::emulator::detail
