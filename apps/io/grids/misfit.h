// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"

namespace cudaseg::app
{

/** How the grid or the coordinate reference system of a further image differs from the one it must have, or nothing. */
std::string
DescribeMisfit(const Geometry & actual, const Geometry & expected);

} // namespace cudaseg::app
