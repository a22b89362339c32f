// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/pixels.h"

#include <vector>

namespace cudaseg
{
struct RelabelOptions
{
  uint64_t minimumSize = 0;   ///< In voxels. Smaller objects become 0.
  bool     sortBySize = true; ///< Largest first. Equal sizes, or all objects without it, keep their labels' order.
};

/** Renumbers the objects of a label image from 1; 0 stays 0. Labels may be sparse and of any size. */
class Relabelling
{
public:
  /** Measures the objects. Throws, naming the count, if those that are kept do not fit `outputType`. */
  Relabelling(Context &              context,
              ConstPixels            labels,
              int64_t                count,
              ElementType            outputType,
              const RelabelOptions & options);

  /** Writes the new labels, over the old ones if the two pointers are equal. It allocates nothing. */
  void
  Write(Pixels output) const;

  /** The size in voxels of each object that is kept, starting with the new label 1. */
  const std::vector<uint64_t> &
  Sizes() const
  {
    return m_Objects.sizes;
  }
  uint64_t
  OriginalCount() const
  {
    return m_Objects.originalCount;
  }

  /** The result of measuring: the table from old labels to new ones, and the sizes. */
  struct Objects
  {
    Buffer<uint64_t>      keys;
    Buffer<uint64_t>      values;
    std::vector<uint64_t> sizes;
    uint64_t              originalCount;
  };

private:
  Context &   m_Context;
  ConstPixels m_Labels;
  int64_t     m_Count;
  Objects     m_Objects;
};
} // namespace cudaseg
