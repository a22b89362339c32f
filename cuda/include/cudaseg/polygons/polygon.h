// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <vector>

namespace cudaseg
{
/** The points (x, y) of a closed outline, in pixels from the image's top left corner. The first pixel's centre is at
 * (0.5, 0.5). The first point need not be repeated at the end. */
using Ring = std::vector<std::array<double, 2>>;

/** An outer ring, and then those of its holes. */
using Polygon = std::vector<Ring>;
} // namespace cudaseg
