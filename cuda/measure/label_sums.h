// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/columns/band_statistics.h"
#include "measure/sums/label_coding.h"
#include "measure/sums/pixels_to_sum.h"
#include "measure/sums/record_store.h"

namespace cudaseg
{
/** Sums over each label's pixels, a box at a time, on either back end. `measure`, the watershed's table and the
 * nuclei's channel means are all made from them.
 *
 * The sums do not depend on the back end, the threads, the memory or the order of the boxes. Nor do they depend on how
 * the image is cut into boxes, as long as each starts at an x that is a multiple of 32. */
class LabelSums
{
public:
  /** What is summed beside the size, the centroid and the box. */
  struct Contents
  {
    std::vector<measure::BandTypes> images;
    /** With 0, each band has only the mean of all its values, even of NaN. With the image's 2 or 3 it has all its
     * statistics, and the label has its ShapeSums. Each box must then be whole slices, and start with the slice before
     * them if there is one. */
    unsigned dimension = 0;
  };

  /** What exceeds `memoryBytes` goes to a scratch file. Throws for an axis that is too long for the sums. */
  LabelSums(const Shape &        shape,
            Contents             contents,
            uint64_t             memoryBytes,
            const std::string &  scratchDirectory,
            measure::LabelCoding coding = measure::LabelCoding());

  /** The memory that one label takes. */
  static uint64_t
  BytesForLabel(const Contents & contents);

  /** Takes a box that has not been added yet. */
  void
  Add(Context & context, const measure::PixelsToSum & pixels);
  /** The number of pixels that have been added, whether or not they had a label. */
  int64_t
  AddedPixels() const
  {
    return m_AddedPixels;
  }

  measure::RecordStore &
  Records()
  {
    return m_Records;
  }
  /** The record of a label, which is all zeros if it has no pixel. It is valid until the next call, and nothing can be
   * added afterwards. It is found soonest if `lowerLabels` is the number of records before it. */
  const uint64_t *
  RecordOf(uint64_t label, uint64_t lowerLabels);

  /** The bands of all images count together, from 0. */
  size_t
  Bands() const
  {
    return m_Layout.types.size();
  }
  /** Only for contents with a dimension. */
  measure::BandStatistics
  StatisticsOf(const uint64_t * record, size_t band) const;
  /** NaN if the label has no value. */
  double
  MeanOf(const uint64_t * record, size_t band = 0) const;

private:
  /** Where the parts of a record are. */
  struct Layout
  {
    explicit Layout(const Contents & contents);

    void
    Merge(uint64_t * to, const uint64_t * from) const;

    int                      chords; ///< The number of directions, or 0 without ShapeSums.
    std::vector<ElementType> types;  ///< Of each band.
    std::vector<int>         bandWords;
    int                      words;
  };

  Contents              m_Contents;
  Layout                m_Layout;
  measure::LabelCoding  m_Coding;
  measure::RecordStore  m_Records;
  std::vector<uint64_t> m_Empty;
  int64_t               m_AddedPixels = 0;
};
} // namespace cudaseg
