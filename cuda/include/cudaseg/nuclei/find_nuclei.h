// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/nuclei.h"

namespace cudaseg
{
/** Where a search keeps things. None of it changes the result. */
struct NucleusStorage
{
  std::string scratchDirectory = {};

  /** If given, each tile's nuclei are added to this file as they are found, and a later search of the same image with
   * the same options goes on from there. A tile is taken from the file only once its pixels have been read
   * again and found to be the same; otherwise the search throws. The file is the caller's to delete. */
  std::string checkpoint = {};

  /** Optional. A checkpoint that was made with another text here is refused before any tile is read. */
  std::string imageVersion = {};

  /** Optional. It gets a message if the tiles of a checkpoint cannot be checked, and so are searched again. */
  std::function<void(const std::string &)> note = {};
};

/** Finds nuclei by a marked point process of ellipses, after C. Avenel, P. Fortin and D. Bereziat, "Parallel Birth and
 * Death Process for Cell Nuclei Extraction in Histopathology Images".
 *
 * The image is searched a tile at a time, on a working grid. A small network votes at each place for the ellipse of the
 * nucleus there. In each iteration ellipses are born where it is confident, they move to lower their energy, and each
 * dies with a probability that rises with that energy and with the share of it that better ellipses cover. The result
 * depends only on the source and the options. */
Nuclei
FindNuclei(Context &              context,
           const NucleusSource &  source,
           const NucleusOptions & options,
           const NucleusStorage & storage = {});

/** The bytes that a search and its result need, not counting the labels. `pixelBytes` is the size of one pixel of all
 * the arrays that `read` returns. */
uint64_t
LeastNucleusBudget(const NucleusSource & source, const NucleusOptions & options, uint64_t pixelBytes);

/** The value of NucleusSource::largestRead that keeps to a budget. Throws BudgetError if the budget is too small. */
int64_t
LargestReadWithin(uint64_t budget, const NucleusSource & source, const NucleusOptions & options, uint64_t pixelBytes);
} // namespace cudaseg
