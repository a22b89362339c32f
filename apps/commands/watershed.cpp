// SPDX-License-Identifier: Apache-2.0
#include "commands/watershed.h"

#include "commands/watershed_pipeline.h"
#include "common/error.h"
#include "common/text.h"

namespace cudaseg::app
{

void
RunWatershed(const CommonOptions & common, WatershedOptions options)
{
  // An infinite height is a usable wall in a relief, but it has no gradient.
  const bool       takesGradient = !options.isRelief && !options.splitsObjects;
  Job              job("watershed", common, { takesGradient, options.markers });
  const Geometry & geometry = job.Header().geometry;

  if (options.sigma > 0.0 && geometry.spacingIsResolution && geometry.FinestSpacing() != 1)
  {
    const double sigma = options.sigma.value_or(0);
    job.GetNotes().push_back("by the resolution in " + Quote(common.input) + ", a sigma of " + FormatRounded(sigma) +
                             " mm is " + FormatRounded(sigma / geometry.FinestSpacing()) + " pixels");
  }
  if (takesGradient && !options.sigma)
  {
    options.sigma = geometry.FinestSpacing();
  }
  // The steps of a digital outline leave dents in its distance map that are up to a voxel deep.
  if (options.splitsObjects && !options.level && options.markers.empty() && options.regions == 0)
  {
    options.level = geometry.FinestSpacing();
  }

  Parameters parameters{ { "relief", options.isRelief },
                         { "split_objects", options.splitsObjects },
                         { "fully_connected", options.fullyConnected },
                         { "level", options.level.value_or(0) },
                         { "min_size", options.minimumSize },
                         { "regions", options.regions },
                         { "markers", !options.markers.empty() },
                         { "lines", options.marksLines },
                         { "slope", options.descendsBySlope } };
  if (options.sigma)
  {
    parameters.emplace_back("sigma", *options.sigma);
  }
  job.Finish(RunWatershedPipeline(job, options), parameters);
}

} // namespace cudaseg::app
