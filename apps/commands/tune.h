// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/grow.h"
#include "tuning/search.h"

namespace cudaseg::app
{

struct TuneOptions
{
  std::filesystem::path reference;
  std::filesystem::path trials;             /**< Where to list them. */
  std::uint64_t         leastReference = 0; /**< In pixels. */
  SearchOptions         search;
};

/** `cudaseg tune`. Without a scale to start from, it takes one from the image. */
void
RunTune(const CommonOptions & common, GrowOptions options, const TuneOptions & tune);

} // namespace cudaseg::app
