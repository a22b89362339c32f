// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/image_source.h"

namespace cudaseg::measure
{
/** What one chord in each direction adds to the surface, or in 2D to the perimeter. A chord is an unbroken line of a
 * label's pixels in that direction.
 *
 * By Crofton's formula, a surface is proportional to the mean number of times that a random line crosses it. The lines
 * here run through the pixels' centres, and each direction stands for all that are nearer to it than to another. Those
 * shares are worked out in physical space, so they follow the spacing. */
std::vector<double>
SurfaceOfChords(const Placement & placement);

/** The diameter of the ball that has this volume, or in 2D of the disc that has this area. */
double
EquivalentDiameter(double size, unsigned dimension);

/** The surface of that ball, or the perimeter of that disc. */
double
EquivalentSurface(double size, unsigned dimension);
} // namespace cudaseg::measure
