// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/job.h"
#include "commands/raytrace.h"

namespace cudaseg::app
{

struct Traced
{
  Segmentation        result;
  const RegionTable & regions;
  RayThresholds       thresholds;
  Outcome             outcome;
};

/** Starts the job, runs the filter on its whole image, and calls `use` while the results exist. */
void
TraceRays(Job & job, const RaytraceOptions & options, const std::function<void(const Traced &)> & use);

} // namespace cudaseg::app
