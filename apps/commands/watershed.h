// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/job.h"

namespace cudaseg::app
{

struct WatershedOptions
{
  std::optional<double> sigma; /**< In physical units. Empty means one voxel of the finest axis. */
  std::optional<double> level; /**< Empty means 0, or what suits a distance map. */
  std::uint64_t         minimumSize = 0;
  std::uint64_t         regions = 0;
  std::filesystem::path markers;
  bool                  isRelief = false;
  bool                  splitsObjects = false;
  bool                  fullyConnected = false;
  bool                  marksLines = false;
  bool                  descendsBySlope = false;
};

/** `cudaseg watershed` */
void
RunWatershed(const CommonOptions & common, WatershedOptions options);

} // namespace cudaseg::app
