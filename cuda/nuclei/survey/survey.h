// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/planes.h"

#include <vector>

/** Before any tile is searched, a sample of patches shows the range of the colours, and whether the image is of the
 * stain that was asked for. */
namespace cudaseg::nuclei
{
/** Returns the value of white. Throws if the image is evidently of another stain. */
float
SurveyColours(Context & context, const NucleusSource & source, Stain stain, const Grid & grid);

/** The value that this share of them is below, or 0 if there are none. */
float
Quantile(std::vector<float> values, double share);

/** Calls `visit` on squares of this side that are spread evenly over a grid, for as long as it returns true. It leaves
 * out those that are known to be empty. */
void
ForEachPatch(Context &                                context,
             const NucleusSource &                    source,
             const Grid &                             grid,
             int64_t                                  side,
             const std::function<bool(const Box &)> & visit);
} // namespace cudaseg::nuclei
