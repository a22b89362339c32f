// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"

#include <cstdint>
#include <vector>

namespace cudaseg
{
/** An uninitialised array in a context's memory. It must not outlive the context. On a device it is for the context's
 * stream alone, and freeing it waits for nothing. */
template <typename T>
class Buffer
{
public:
  Buffer(Context & context, int64_t count)
    : m_Context(&context)
    , m_Block(context.GetPlace(), static_cast<size_t>(count) * sizeof(T), context.Stream())
    , m_Count(count)
  {}

  /** A copy of a small host table. */
  Buffer(Context & context, const std::vector<T> & table)
    : Buffer(context, static_cast<int64_t>(table.size()))
  {
    context.CopyIn(Data(), table.data(), Bytes());
  }

  T *
  Data() const
  {
    return static_cast<T *>(m_Block.Data());
  }
  int64_t
  Count() const
  {
    return m_Count;
  }
  size_t
  Bytes() const
  {
    return static_cast<size_t>(m_Count) * sizeof(T);
  }

  void
  Zero()
  {
    m_Context->Fill(Data(), 0, Bytes());
  }

private:
  Context * m_Context;
  Block     m_Block;
  int64_t   m_Count;
};
} // namespace cudaseg
