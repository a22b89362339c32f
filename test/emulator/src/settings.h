// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudaseg::emulator::detail
{

struct Settings
{
  std::uint64_t m_Seed = 1;
  int           m_DeviceCount = 1;
  std::size_t   m_MemoryBytes = std::size_t{ 8 } << 30;
  bool          m_Valid = true;

  /** Reports a variable that it cannot read and clears m_Valid. */
  static Settings
  FromEnvironment();
};

} // namespace cudaseg::emulator::detail
