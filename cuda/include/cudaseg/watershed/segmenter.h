// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/segmenter.h"
#include "cudaseg/watershed/watershed.h"

namespace cudaseg
{
class LabelSums;
class WatershedRun;
struct SlabSource;
struct WatershedRequest;

/** The least spacing along an axis that is longer than 1. */
double
FinestSpacing(const Shape & shape, const Vector3 & spacing);

/** The watershed of an image's gradient, of the image itself, or of a mask's distance map. Its further image is
 * "markers". Plan and Run with a context reuse the basins after a change to only the level or the labelling. */
class WatershedSegmenter : public Segmenter
{
public:
  /** ListOptions describes these. */
  struct Options
  {
    std::optional<double> sigma;
    bool                  isRelief = false;
    bool                  splitsObjects = false;
    bool                  descendsBySlope = false;
    std::optional<double> level; ///< It replaces that of `labelling`.
    Labelling             labelling;
    WatershedOptions      descent;
    uint64_t              slabDepth = 0; ///< Anything but 0 streams in slabs of so many slices, whatever the budget.
  } options;

  WatershedSegmenter();
  ~WatershedSegmenter() override;

  OptionList
  ListOptions() override;
  ImageUse
  Use() const override;
  double
  SecondsPerPixel() const override;
  Parameters
  GetParameters() override;
  bool
  MeasuresApart() const override
  {
    return true;
  }

  /** The mean of the image over a label, once GetTable has been called. */
  double
  Mean(uint64_t label) const;
  /** The slices in a slab, or 0 if the last run did not stream. */
  int64_t
  LastSlabDepth() const;
  /** After a graph was refused: a budget that has room for it by streaming, or 0 if there is none. */
  uint64_t
  StreamingBudget() const;

  // For a caller that shares the slabs out among machines.
  WatershedRequest
  Request() const;
  /** It makes the relief of each slab, and must not outlive the context. */
  SlabSource
  Slabs(Context & context) const;

private:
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
  ForgetFilter() override;

  int64_t
  Margin() const;
  void
  Flood(Context & context, const WholeLabels & labels);
  void
  StartMeasuring();
  /** Adds slices to the sums if they are the next. The labels start at slice `first`, and lie in `place`. */
  void
  Measure(Context & context, int64_t first, int64_t end, ConstPixels labels, Place place);

  Options                       m_Used; ///< With the defaults settled.
  std::unique_ptr<WatershedRun> m_Run;
  std::shared_ptr<LabelSums>    m_Sums;
};
} // namespace cudaseg
