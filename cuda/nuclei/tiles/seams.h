// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/grid.h"
#include "nuclei/tiles/record.h"

#include <vector>

/** After tiles are searched, they are joined in raster order, so that a nucleus that two tiles found is kept once. */
namespace cudaseg::nuclei
{
/** A tile keeps the nuclei whose centres are within this many working pixels of it. Two tiles that see one nucleus may
 * place its centre a little apart, and so each on the other's side of their seam. */
inline constexpr int64_t SeamMargin = 6;

bool
IsCentredIn(const Record & record, const Box & box);

/** Drops those of a tile's records whose centres are beyond its margin. */
void
CropToTile(const Box & tile, std::vector<Record> & found);

/** Appends a tile's records to those of the tiles before it, except any that an earlier tile has found already. */
void
Join(const Box & tile, const std::vector<Record> & found, std::vector<Record> & earlier);
} // namespace cudaseg::nuclei
