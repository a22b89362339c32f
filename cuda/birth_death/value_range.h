// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/birth_death/grid.h"
#include "cudaseg/birth_death/options.h"
#include "cudaseg/runtime/context.h"

namespace cudaseg::nuclei
{
/** Reads a sample of a fluorescence image, and chooses the offset and the scale with which floats can hold it. */
ValueAxis
ChooseValueAxis(Context & context, const NucleusSource & source);
} // namespace cudaseg::nuclei
