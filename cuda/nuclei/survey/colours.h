// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/options.h"

#include <array>
#include <vector>

/** What a sample of colours tells of an image. */
namespace cudaseg::nuclei
{
using Colour = std::array<float, 3>;
using Patch = std::vector<Colour>; ///< The samples of a square come in pairs of neighbours.

/** Whether a patch is glass, a fill or an empty ground, which tell nothing of the stain. */
bool
IsEven(const Patch & patch);

/** `grounds` has one colour of each even patch, and `patches` are the others. `areCounts` is true for integers. */
float
WhiteOf(const std::vector<Patch> & patches, const Patch & grounds, bool areCounts);

/** Throws if the patches are evidently of another stain. */
void
CheckStain(std::vector<Patch> patches, Stain stain, float white, bool areCounts);
} // namespace cudaseg::nuclei
