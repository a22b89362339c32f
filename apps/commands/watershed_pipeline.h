// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/job.h"

namespace cudaseg::app
{

struct WatershedSettings
{
  std::optional<double> sigma; /**< Empty if the image is itself the relief. */
  bool                  fullyConnected;
  SampleType            labelType; /**< uint32 or uint64. */
};

/** Runs the ITK filters on a one-band image, without copying it or the labels. This is the only file that instantiates
 * them, because that is slow. */
Segmentation
RunWatershedPipeline(const Image & grey, const std::optional<Image> & mask, const WatershedSettings & settings);

} // namespace cudaseg::app
