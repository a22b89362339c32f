// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/survey/setting.h"
#include "cudaseg/runtime/context.h"

/** The first stage chooses the size of a working pixel, once for the whole image. */
namespace cudaseg::nuclei
{
/** A working pixel of stained tissue, in micrometres. */
inline constexpr double TissuePixel = 0.5;

/** The bounds on the image's pixels in a working pixel, along an axis. */
inline constexpr double LeastRatio = 1.0 / 16;
inline constexpr double GreatestRatio = 64;

/** The working pixel that suits the stain and the radii. It is in micrometres, or 1 if the pixel size is unknown. */
double
WorkingPixel(const NucleusOptions & options);

/** Chooses the working grid, and surveys the image on it. */
Setting
ChooseSetting(Context & context, const NucleusSource & masked, const NucleusOptions & options);
} // namespace cudaseg::nuclei
