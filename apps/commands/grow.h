// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/job.h"

#include "cudaseg/region_growing/region_growing.h"

namespace cudaseg::app
{

/** What `cudaseg grow` and `cudaseg tune` share. */
struct GrowOptions
{
  GrowingOptions        growing;
  std::filesystem::path segments;
  std::filesystem::path zones;
};

/** The outputs that only `cudaseg grow` has. */
struct GrowOutputs
{
  std::filesystem::path picture;
  std::filesystem::path polygons;
};

/** For a report. */
Parameters
DescribeGrowing(const GrowOptions & options);

/** `cudaseg grow` */
void
RunGrow(const CommonOptions & common, GrowOptions options, const GrowOutputs & outputs);

} // namespace cudaseg::app
