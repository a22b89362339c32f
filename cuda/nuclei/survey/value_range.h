// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/grid.h"
#include "cudaseg/nuclei/options.h"
#include "cudaseg/runtime/context.h"

namespace cudaseg::nuclei
{
/** Reads a sample of a fluorescence image, and chooses the offset and the scale with which floats can hold it. */
ValueAxis
ChooseValueAxis(Context & context, const NucleusSource & source);
} // namespace cudaseg::nuclei
