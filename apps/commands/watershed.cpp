// SPDX-License-Identifier: Apache-2.0
#include "commands/watershed.h"

#include "commands/watershed_pipeline.h"
#include "common/error.h"
#include "common/text.h"
#include "image/conversion.h"
#include "image/missing_values.h"

namespace cudaseg::app
{

void
RunWatershed(const CommonOptions & common, const WatershedOptions & options)
{
  Job              job("watershed", common);
  Notes &          notes = job.GetNotes();
  const Geometry & geometry = job.Input().geometry;

  WatershedSettings settings{ std::nullopt, options.fullyConnected, job.LabelType() };
  Parameters        parameters{ { "relief", options.isRelief }, { "fully_connected", options.fullyConnected } };
  if (!options.isRelief)
  {
    const double sigma = options.sigma.value_or(geometry.FinestSpacing());
    settings.sigma = sigma;
    parameters.emplace_back("sigma", sigma);
    if (options.sigma > 0.0 && geometry.spacingIsResolution && geometry.FinestSpacing() != 1)
    {
      notes.push_back("by the resolution in " + Quote(common.input) + ", a sigma of " + FormatRounded(sigma) +
                      " mm is " + FormatRounded(sigma / geometry.FinestSpacing()) + " pixels");
    }
  }

  // An infinite height is a usable wall in a relief, but it has no gradient.
  const auto           present = FindPresentVoxels(job.Input(), !options.isRelief);
  const Image          grey = ToGrey(job.Input(), common.input, notes);
  std::optional<Image> mask = job.Mask();
  if (present)
  {
    const auto missing = std::count(present->Bytes().begin(), present->Bytes().end(), 0);
    notes.push_back("voxels of " + Quote(common.input) +
                    " that are transparent, no-data or not a number get label 0: " + FormatNumber(missing) + " of " +
                    FormatNumber(geometry.VoxelCount()));
    if (mask)
    {
      Intersect(*mask, *present);
    }
    else
    {
      mask = present;
    }
  }
  const Segmentation result =
    RunWatershedPipeline(present && !options.isRelief ? FillMissingVoxels(grey, *present) : grey, mask, settings);
  job.Finish(result, grey, parameters);
}

} // namespace cudaseg::app
