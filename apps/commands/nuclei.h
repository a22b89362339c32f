// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/options.h"

#include "cudaseg/nuclei/options.h"

namespace cudaseg::app
{

struct NucleiOptions
{
  NucleusOptions        detection; /**< But for the lengths, which follow. */
  std::optional<double> pixelSize;
  std::optional<double> minimumRadius;
  std::optional<double> maximumRadius;
  std::filesystem::path probability;
  std::filesystem::path geojson;
  std::filesystem::path checkpoint;
};

void
RunNuclei(CommonOptions common, const NucleiOptions & options);

} // namespace cudaseg::app
