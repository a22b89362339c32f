// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/label_count.h"
#include "cudaseg/segmenter/image_source.h"
#include "measure/paged_array.h"

namespace cudaseg
{
/** Measures each label over an image of one band, a slab at a time, on the host. The sums run in raster order, so
 * neither threads nor slabs change them. */
class LabelSums
{
public:
  /** The sums over one label's voxels, in indices. */
  struct Sums
  {
    uint64_t                voxels;
    std::array<uint64_t, 3> indices;
    double                  values;
    std::array<uint32_t, 3> lowest;
    std::array<uint32_t, 3> highest;
  };

  /** What exceeds `memoryBytes` goes to a scratch file. Throws for an axis of 2^32 voxels. */
  LabelSums(const Shape & shape, LabelCount labels, uint64_t memoryBytes, const std::string & scratchDirectory);

  /** The number of slices that have been added. */
  int64_t
  Slices() const
  {
    return m_Slices;
  }
  /** Takes the next slices. */
  void
  Add(int64_t slices, ConstPixels labels, ConstPixels values);

  const LabelCount &
  Labels() const
  {
    return m_Labels;
  }
  /** Those of the label in a row. The reference is valid until the next call. */
  const Sums &
  At(uint64_t row)
  {
    return m_Sums.Get(row);
  }

private:
  Shape            m_Shape;
  LabelCount       m_Labels;
  PagedArray<Sums> m_Sums;
  int64_t          m_Slices = 0;
};
} // namespace cudaseg
