// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/grow.h"

namespace cudaseg::app
{

constexpr Reading ReadingForGrowing{ true, true };

/** The segments of one scale. They are valid until the pipeline runs again. */
struct GrownScale
{
  Segmentation         result; /**< uint32. */
  const SegmentTable * table;
};

/** The ITK filter, connected to a job's inputs. Only its own file instantiates the filter, because that is slow. */
class GrowPipeline
{
public:
  /** Opens the further inputs, and refuses wrong options. */
  static std::unique_ptr<GrowPipeline>
  For(Job & job, const GrowOptions & options);

  GrowPipeline() = default;
  virtual ~GrowPipeline() = default;
  GrowPipeline(const GrowPipeline &) = delete;
  GrowPipeline &
  operator=(const GrowPipeline &) = delete;

  /** Starts the job, with the filter's needs added to the command's own. */
  virtual void
  Start(Demand demand) = 0;

  /** Fills the progress bar between `from` and `to`. */
  virtual std::vector<GrownScale>
  Run(const GrowingOptions & options, double from, double to) = 0;

  virtual void
  ReleaseInputs() = 0;

  virtual Outcome
  GetOutcome() const = 0;
};

} // namespace cudaseg::app
