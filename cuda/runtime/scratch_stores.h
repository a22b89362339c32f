// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/scratch_file.h"

#include <functional>
#include <vector>

/** The stores in which the streamed filters keep slices and lists on disk between their passes. */
namespace cudaseg
{
/** A volume in scratch, with room for one more slice at either end. Stretches of zeros take no disk. */
class SliceStore
{
public:
  using Inspector = std::function<void(const uint8_t * bytes, size_t count)>;

  SliceStore(const std::string & directory, size_t sliceBytes)
    : m_File(directory)
    , m_SliceBytes(sliceBytes)
  {}

  /** Stores slices from the context's memory. `inspect`, if given, sees the bytes on the host. Zeros may be skipped, so
   * a byte that was stored as anything else must not be stored again as 0. */
  void
  Put(Context & context, int64_t first, int64_t end, const void * data, const Inspector & inspect = {}) const;

  void
  Get(Context & context, int64_t first, int64_t end, void * data) const;

  void
  WillGet(int64_t first, int64_t end) const
  {
    m_File.WillRead((first + 1) * m_SliceBytes, (end - first) * m_SliceBytes);
  }

private:
  ScratchFile m_File;
  size_t      m_SliceBytes;
};

/** Numbered lists in scratch, each empty at first. */
template <typename T>
class ListStore
{
public:
  ListStore(const std::string & directory, int64_t lists, int64_t longest)
    : m_File(directory)
    , m_Sizes(lists)
    , m_Stride(longest * sizeof(T))
  {}

  size_t
  Size(int64_t list) const
  {
    return m_Sizes[list];
  }

  void
  Put(int64_t list, const std::vector<T> & values)
  {
    m_File.Write(list * m_Stride, values.data(), values.size() * sizeof(T));
    m_Sizes[list] = values.size();
  }

  std::vector<T>
  Get(int64_t list) const
  {
    std::vector<T> values(m_Sizes[list]);
    m_File.Read(list * m_Stride, values.data(), values.size() * sizeof(T));
    return values;
  }

private:
  ScratchFile         m_File;
  std::vector<size_t> m_Sizes;
  size_t              m_Stride;
};
} // namespace cudaseg
