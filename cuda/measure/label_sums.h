// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/label_count.h"
#include "cudaseg/segmenter/image_source.h"
#include "measure/paged_array.h"

namespace cudaseg
{
/** Measures each label over an image of any number of bands, a part at a time, on the host. Within a part the sums run
 * in raster order. So neither threads nor slabs change them, but boxes must be the same and come in the same order. */
class LabelSums
{
public:
  /** The sums over one label's voxels, in indices. */
  struct Sums
  {
    uint64_t                voxels;
    std::array<uint64_t, 3> indices;
    std::array<uint32_t, 3> lowest;
    std::array<uint32_t, 3> highest;
  };

  /** What exceeds `memoryBytes` goes to a scratch file. Throws for an axis of 2^32 voxels. */
  LabelSums(const Shape &       shape,
            unsigned            bands,
            LabelCount          labels,
            uint64_t            memoryBytes,
            const std::string & scratchDirectory);

  /** The number of slices that have been added. */
  int64_t
  Slices() const
  {
    return m_Slices;
  }
  /** Takes the next slices. */
  void
  Add(int64_t slices, ConstPixels labels, ConstPixels values);
  /** Takes any box that has not been added yet. A pixel's bands are next to each other. */
  void
  Add(const Window & box, ConstPixels labels, ConstPixels values);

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
  /** The mean of a band over the label in a row. */
  double
  Mean(uint64_t row, unsigned band = 0)
  {
    return m_Values.Get(row * m_Bands + band) / static_cast<double>(At(row).voxels);
  }

private:
  /** Takes a line of voxels that starts at `corner`. `reals` has their values. */
  template <typename TLabel>
  void
  AddLine(const std::array<uint32_t, 3> & corner, const TLabel * line, const std::vector<double> & reals);

  Shape              m_Shape;
  unsigned           m_Bands;
  LabelCount         m_Labels;
  PagedArray<Sums>   m_Sums;
  PagedArray<double> m_Values; ///< The sum of each band, for one label after another.
  int64_t            m_Slices = 0;
};
} // namespace cudaseg
