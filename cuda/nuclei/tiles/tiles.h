// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/find_nuclei.h"
#include "nuclei/process/detection.h"

/** The second stage searches the image tile by tile, and joins the results. The tiles are fixed by the working grid, so
 * no budget or number of workers changes them. docs/internals/proofs.md shows why the result is then always the
 * same. */
namespace cudaseg::nuclei
{
using Detector = std::vector<std::vector<Record>> (*)(Context &, std::vector<Planes> &, const Setting &);

/** The working grid's tiles, in raster order. */
std::vector<Box>
TilesOf(const Grid & grid);

/** A tile's records depend only on the pixels and the setting, so tiles may be searched anywhere and in any order. */
std::vector<Record>
SearchTile(Context & context, const NucleusSource & source, const Setting & setting, const Box & tile);

/** Asks `found` for each tile's records in turn, and joins and measures them. */
std::shared_ptr<const Store>
JoinTiles(Context &                                               context,
          const NucleusSource &                                   source,
          const Setting &                                         setting,
          const std::function<std::vector<Record>(const Box &)> & found,
          const std::string &                                     scratchDirectory);

/** Runs `detect` on batches of the tiles that may have tissue, and joins and measures what it finds. */
std::shared_ptr<const Store>
SearchTiles(Context &              context,
            const NucleusSource &  source,
            const Setting &        setting,
            const NucleusStorage & storage,
            Detector               detect = Detect);
} // namespace cudaseg::nuclei
