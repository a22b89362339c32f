// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/polygons/polygon.h"
#include "polygons/rings.h"

namespace cudaseg::polygons
{
/** Replaces the steps of an outline by straight lines.
 *
 * Each edge of a pixel on the outline has a *gate*, which is the line between the centres of its two pixels, less a
 * margin at both ends. The smooth outline passes through the same gates in the same order, and keeps the junctions. The
 * gates cut the plane into squares, and a square holds either one straight line or lines from its centre. So no
 * outlines cross, and no pixel's centre changes sides. The result between two junctions does not depend on the
 * direction, so both neighbours get the same points. */
Ring
Smooth(CornerRing corners);
} // namespace cudaseg::polygons
