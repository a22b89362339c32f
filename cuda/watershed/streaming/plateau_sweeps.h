// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/operations.h"
#include "watershed/streaming/slabs.h"
#include "runtime/scratch_stores.h"

#include <set>

namespace cudaseg::watershed
{
/** Splits the plateaus of stored codes that have come as far as level 1, and returns how many slabs it visited.
 *
 * A visit searches a slab and its halos, from the exits in them and from the levels known so far in the slices beside
 * its seams. If it lowers one of those, the neighbour is unresolved again. Sweeps go up and down over the `unresolved`
 * slabs until none is left. Levels only fall, so each slab's last visit has the true ones. */
int64_t
SweepPlateaus(Context &           context,
              const Slabs &       slabs,
              bool                fullyConnected,
              const SliceStore &  codes,
              std::set<int64_t>   unresolved,
              const std::string & scratchDirectory);
} // namespace cudaseg::watershed
