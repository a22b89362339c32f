// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "emulated/language.h"

#include <cstddef>
#include <vector>

namespace cudaseg::emulator::detail
{

/** The `__shared__` variables that one function declares. */
struct StaticShared
{
  struct Variable
  {
    std::byte * m_Address;
    std::size_t m_Bytes;
  };

  std::vector<Variable> m_Variables;
};

/** Reads the symbol table of the binary that holds `site`. Gives one object for all the sites of a function, or null
 * if the binary is stripped. */
const StaticShared *
FindStaticShared(const SharedSite & site);

} // namespace cudaseg::emulator::detail
