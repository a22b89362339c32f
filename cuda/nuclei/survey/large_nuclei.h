// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/survey/setting.h"
#include "cudaseg/runtime/context.h"

namespace cudaseg::nuclei
{
/** The working pixel of fluorescence is at most this many of the image's, if their size is unknown. */
inline constexpr int MostCoarsening = 8;

/** How many of the image's pixels a working pixel needs, for fluorescence of unknown pixel size. It is 1 unless a few
 * coarse patches show nuclei that are too large for that. Shading, bubbles and colonies look like those too, and a
 * wrong choice would lose every real nucleus, so the evidence must be plain. */
int
CoarseningFor(Context & context, const NucleusSource & source, const ValueAxis & values);
} // namespace cudaseg::nuclei
