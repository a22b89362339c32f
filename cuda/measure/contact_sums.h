// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/label_coding.h"
#include "measure/sums/pixels_to_sum.h"
#include "measure/sums/record_store.h"

namespace cudaseg
{
/** Sums over the faces that each pair of labels shares, a slab at a time, on either back end. They do not depend on the
 * back end, the threads, the memory or the slabs. */
class ContactSums
{
public:
  /** What exceeds `memoryBytes` goes to a scratch file. */
  ContactSums(std::vector<measure::BandTypes> images,
              uint64_t                        memoryBytes,
              const std::string &             scratchDirectory,
              measure::LabelCoding            coding);

  /** Takes whole slices that have not been added yet. The box starts with the slice before them, if there is one. */
  void
  Add(Context & context, const measure::PixelsToSum & pixels);

  measure::RecordStore &
  Records()
  {
    return m_Records;
  }

  /** The bands of all images count together, from 0. */
  size_t
  Bands() const
  {
    return m_BandWords.size();
  }
  /** NaN if every face lacks a value on one of its sides. */
  double
  LowestPassOf(const uint64_t * record, size_t band) const;

private:
  std::vector<measure::BandTypes> m_Images;
  std::vector<int>                m_BandWords;
  measure::LabelCoding            m_Coding;
  measure::RecordStore            m_Records;
};
} // namespace cudaseg
