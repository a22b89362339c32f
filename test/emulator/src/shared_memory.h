// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "random.h"
#include "static_shared.h"

#include <cstddef>
#include <memory>
#include <vector>

namespace cudaseg::emulator::detail
{

/** One block's shared memory. A `__shared__` variable has one address for all blocks, so interleaved blocks take
 * turns to keep their values there. */
class SharedMemory
{
public:
  /** Starts a new block, which has declared nothing yet. */
  void
  Reset(std::size_t dynamicBytes, Random & random);

  [[nodiscard]] bool
  Holds(const StaticShared & function) const;

  /** Fills the function's variables with garbage and counts them as this block's. */
  void
  Add(const StaticShared & function, Random & random);

  void
  Save();

  void
  Restore() const;

  [[nodiscard]] void *
  Dynamic() const
  {
    return m_Dynamic.get();
  }

  [[nodiscard]] bool
  HasStatic() const
  {
    return !m_Functions.empty();
  }

  [[nodiscard]] std::size_t
  Bytes() const
  {
    return m_StaticBytes + m_DynamicBytes;
  }

private:
  std::vector<const StaticShared *> m_Functions;
  std::vector<std::byte>            m_Saved;
  std::unique_ptr<std::byte[]>      m_Dynamic;
  std::size_t                       m_StaticBytes = 0;
  std::size_t                       m_DynamicBytes = 0;
};

} // namespace cudaseg::emulator::detail
