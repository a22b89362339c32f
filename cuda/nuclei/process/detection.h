// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/planes.h"
#include "nuclei/tiles/record.h"
#include "nuclei/survey/setting.h"
#include "cudaseg/runtime/executor.h"

namespace cudaseg::nuclei
{
/** The nuclei of one box, in order. It uses up the planes, whose corner must be a multiple of the cells' size. */
std::vector<Record>
Detect(Context & context, const Planes & planes, const Setting & setting);

std::vector<Record>
Detect(Cpu cpu, const Planes & planes, const Setting & setting);
std::vector<Record>
Detect(Gpu gpu, const Planes & planes, const Setting & setting);
} // namespace cudaseg::nuclei
