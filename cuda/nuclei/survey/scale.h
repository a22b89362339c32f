// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/survey/setting.h"
#include "cudaseg/runtime/context.h"

/** The first stage chooses the size of a working pixel and calibrates the stain, once for the whole image. */
namespace cudaseg::nuclei
{
/** A working pixel of H&E, in micrometres. */
inline constexpr double TissuePixel = 0.5;

/** The bounds on the image's pixels in a working pixel, along an axis. Estimates keep within the narrower pair. */
inline constexpr double LeastRatio = 1.0 / 16;
inline constexpr double GreatestRatio = 64;
inline constexpr double LeastEstimatedRatio = 0.5;
inline constexpr double GreatestEstimatedRatio = 32;

/** The working pixel that is nearest to `preferred` and suits the radii. Both are in the unit of the pixel size. */
double
WorkingPixel(const NucleusOptions & options, double preferred);

/** Chooses the working grid, and surveys the image on it. */
Setting
ChooseSetting(Context & context, const NucleusSource & source, const NucleusOptions & options);
} // namespace cudaseg::nuclei
