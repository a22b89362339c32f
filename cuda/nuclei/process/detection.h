// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/planes.h"
#include "nuclei/tiles/record.h"
#include "nuclei/survey/setting.h"
#include "cudaseg/runtime/executor.h"

/** The search of one tile runs the network, runs the birth and death process, and outlines the survivors. */
namespace cudaseg::nuclei
{
/** Returns the nuclei of each tile of a batch, in order. There must be at least one tile. It overwrites the planes,
 * whose corners must be multiples of CellSize at every scale. */
std::vector<std::vector<Record>>
Detect(Context & context, std::vector<Planes> & tiles, const Setting & setting);

std::vector<std::vector<Record>>
Detect(Cpu cpu, std::vector<Planes> & tiles, const Setting & setting);
std::vector<std::vector<Record>>
Detect(Gpu gpu, std::vector<Planes> & tiles, const Setting & setting);
} // namespace cudaseg::nuclei
