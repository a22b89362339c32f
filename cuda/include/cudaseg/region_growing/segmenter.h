// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/region_growing/region_growing.h"
#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg
{
class StreamedSegments;
struct GrowingJob;

/** Multiresolution region growing, with a result for each scale. Its further images are "segments" and "zones". */
class RegionGrowingSegmenter : public Segmenter
{
public:
  GrowingOptions options; ///< ListOptions describes them. Their `measure` follows the settings.

  OptionList
  ListOptions() override;
  ImageUse
  Use() const override;
  double
  SecondsPerPixel() const override;
  Parameters
  GetParameters() override
  {
    return ParametersOf(ListOptions());
  }
  size_t
  Results() const override
  {
    return options.scales.size();
  }

  /** The measures of one scale in the last run, which are valid until the next. */
  const SegmentTable &
  Segments(size_t scale) const;

private:
  struct Scale
  {
    SegmentTable          segments;
    std::vector<uint32_t> parents; ///< By label, the segment of the next scale that it lies in.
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
  uint64_t
  WorkBytes() const;
  void
  Keep(std::vector<SegmentTable> tables);

  std::shared_ptr<StreamedSegments>   m_Streamed;
  std::vector<std::shared_ptr<Scale>> m_Scales;
};
} // namespace cudaseg
