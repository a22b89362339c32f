// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/options.h"

#include "cudaseg/ray_tracing/ray_tracing.h"

namespace cudaseg::app
{

struct RaytraceOptions
{
  RayOptions            tracing;
  RayInput              kind = RayInput::Auto;
  std::filesystem::path depth;
  std::filesystem::path edges;
};

void
RunRaytrace(const CommonOptions & common, RaytraceOptions options);

} // namespace cudaseg::app
