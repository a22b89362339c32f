// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "region_growing/budget.h"

#include <functional>
#include <memory>

namespace cudaseg
{
namespace region_growing
{
struct ShrunkGraph;
}

struct GrowingSource
{
  /** Gives slices `first` .. `end` - 1 of Squeezed(shape), in the context's memory, valid until it is next called. */
  std::function<GrowingInput(int64_t first, int64_t end)> read;

  /** If given, it is called when the last of them is no longer needed. */
  std::function<void()> release = {};
};

/** The segments of a scene whose pixels' graph does not fit in memory, with the labels of GrowRegions.
 *
 * It reads the source once, in rising strips that do not overlap, into private scratch files. It runs the first rounds
 * on strips, until the graph of the whole scene fits the budget, and the others on that graph. */
class StreamedSegments
{
public:
  /** The budget holds on the host and on the context's device. Throws BudgetError if it is too small. */
  StreamedSegments(Context &              context,
                   const GrowingSource &  source,
                   const GrowingJob &     job,
                   const GrowingOptions & options,
                   uint64_t               budget,
                   const std::string &    scratchDirectory = "");
  ~StreamedSegments();
  StreamedSegments(const StreamedSegments &) = delete;
  StreamedSegments &
  operator=(const StreamedSegments &) = delete;

  /** One for each scale. The caller may take them. */
  std::vector<SegmentTable> &
  Tables()
  {
    return m_Tables;
  }

  /** For each label of a scale but the last, the label that its pixels have at the next. */
  std::vector<uint32_t>
  Parents(size_t scale) const;

  /** How many rounds ran on strips. */
  int
  StripRounds() const;

  /** Looks up the labels of any slices at one scale, into host memory. */
  void
  Write(int threads, size_t scale, int64_t first, int64_t end, Pixels labels) const;

private:
  Shape                                        m_Shape;
  std::unique_ptr<region_growing::ShrunkGraph> m_Shrunk;
  std::vector<std::vector<uint32_t>>           m_Labels; ///< For each scale, by node.
  std::vector<uint64_t>                        m_Counts;
  std::vector<SegmentTable>                    m_Tables;
};
} // namespace cudaseg
