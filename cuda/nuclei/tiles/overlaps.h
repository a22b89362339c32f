// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/tiles/record.h"

#include <vector>

/** The process keeps ellipses from overlapping much. These rules do the same for the outlines that are made from them,
 * and between the scales at which fluorescence is searched. */
namespace cudaseg::nuclei
{
/** In steps squared. */
float
AreaOf(const Record & record);

/** The share of one outline that lies inside another, to about 0.03. */
float
CoveredShare(const Record & record, const Record & cover);

/** Whether the smaller lies inside the larger by nearly half, or more. */
bool
OverlapTooMuch(const Record & one, const Record & other);

/** Drops each record that overlaps a better one too much. They must be in order, and stay so. */
void
DropOverlapping(std::vector<Record> & records);

/** Adds what a coarser scale has found, where it explains the image better than the records that lie there, and drops
 * those. Both must be in order, and the result is. */
void
MergeCoarser(std::vector<Record> & records, const std::vector<Record> & coarser);
} // namespace cudaseg::nuclei
