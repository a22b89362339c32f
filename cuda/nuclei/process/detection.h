// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/planes.h"
#include "nuclei/tiles/record.h"
#include "nuclei/survey/setting.h"
#include "cudaseg/runtime/executor.h"

/** The search of one tile runs the network, runs the birth and death process, and outlines the survivors. */
namespace cudaseg::nuclei
{
/** Returns the nuclei of one box in order. It overwrites the planes, whose corner must be a multiple of CellSize at
 * every scale. */
std::vector<Record>
Detect(Context & context, Planes & planes, const Setting & setting);

std::vector<Record>
Detect(Cpu cpu, Planes & planes, const Setting & setting);
std::vector<Record>
Detect(Gpu gpu, Planes & planes, const Setting & setting);
} // namespace cudaseg::nuclei
