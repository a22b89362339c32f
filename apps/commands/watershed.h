// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/job.h"

namespace cudaseg::app
{

struct WatershedOptions
{
  std::optional<double> sigma; /**< In physical units. Empty means one voxel of the finest axis. */
  bool                  isRelief = false;
  bool                  fullyConnected = false;
};

/** `cudaseg watershed` */
void
RunWatershed(const CommonOptions & common, const WatershedOptions & options);

} // namespace cudaseg::app
