// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"

#include <cstdint>
#include <vector>

namespace cudaseg
{
/** An uninitialised array in a context's memory. It must not outlive the context. */
template <typename T>
class Buffer
{
public:
  Buffer(Context & context, int64_t count)
    : m_Context(&context)
    , m_Block(context.GetPlace(), static_cast<size_t>(count) * sizeof(T))
    , m_Count(count)
  {}

  /** A copy of a small host table. */
  Buffer(Context & context, const std::vector<T> & table)
    : Buffer(context, static_cast<int64_t>(table.size()))
  {
    context.CopyIn(Data(), table.data(), Bytes());
  }

  ~Buffer()
  {
    if (m_Context->OnDevice() && Data() != nullptr)
    {
      device::Drain(m_Context->Stream()); // The pool may hand the block to another stream at once.
    }
  }

  Buffer(Buffer &&) noexcept = default;

  Buffer &
  operator=(Buffer && other) noexcept
  {
    std::swap(m_Context, other.m_Context);
    std::swap(m_Block, other.m_Block);
    std::swap(m_Count, other.m_Count);
    return *this;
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
