// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/region_growing/region_growing.h"
#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg
{
class LabelSums;
class StreamedSegments;
struct GrowingJob;
struct GrowingSource;

/** Multiresolution region growing, with a result for each scale. Its further images are "segments" and "zones". */
class RegionGrowingSegmenter : public Segmenter
{
public:
  /** ListOptions describes them. Their `measure` follows the settings. Without scales, one is chosen from the image. */
  GrowingOptions options;
  /** If it is not 0, the scale is chosen to give about so many segments. */
  uint64_t segmentCount = 0;

  OptionList
  ListOptions() override;
  ImageUse
  Use() const override;
  double
  SecondsPerPixel() const override;
  Parameters
  GetParameters() override;
  size_t
  Results() const override
  {
    return std::max<size_t>(options.scales.size(), 1);
  }

  /** The options of the last run, with the scale and the unit that it chose. */
  const GrowingOptions &
  UsedOptions() const
  {
    return m_Used;
  }

  /** The measures of one scale in the last run, which are valid until the next. */
  const SegmentTable &
  Segments(size_t scale) const;

private:
  struct Scale
  {
    SegmentTable               segments;
    std::vector<uint32_t>      parents; ///< By label, the segment of the next scale that it lies in.
    std::shared_ptr<LabelSums> sums;    ///< Those of the positions, and of any zones.
  };

  void
  Prepare() override;
  MemoryNeeds
  FilterNeeds(bool onDevice) const override;
  bool
  PlanFilter(const Context & context) override;
  void
  Execute(Context & context, const WholeLabels & labels) override;
  void
  Paint(Context & context, const Window & box, size_t result, Pixels labels) override;
  Table
  MakeTable(Context & context, size_t result) override;
  void
  ForgetFilter() override
  {
    m_Streamed.reset();
  }

  GrowingJob
  Job() const;
  /** The options, with some scale in place of one that is still to be chosen. */
  GrowingOptions
  PlannedOptions() const;
  /** Whether the unit or the scale depends on the values. */
  bool
  Surveys() const;
  /** Settles m_Used, and calls `grow` once or, for a number of segments, until it has given about that many. */
  void
  ChooseAndGrow(Context & context, const GrowingSource & source, const std::function<void()> & grow);
  uint64_t
  WorkBytes() const;
  void
  Keep(std::vector<SegmentTable> tables);
  /** Finds the parents and the sums. Unless the run was streamed, it is given all labels and any zones. */
  void
  Measure(Context & context, const std::vector<Pixels> & whole, const uint32_t * zones);

  GrowingOptions                      m_Used;
  std::shared_ptr<StreamedSegments>   m_Streamed;
  std::vector<std::shared_ptr<Scale>> m_Scales;
};
} // namespace cudaseg
