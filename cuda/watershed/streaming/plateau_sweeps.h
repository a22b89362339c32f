// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/operations.h"
#include "watershed/streaming/slabs.h"
#include "runtime/scratch_stores.h"

#include <set>

/** The second stage of the streamed watershed splits the plateaus, which may wind through many slabs. */
namespace cudaseg::watershed
{
/** The codes in scratch, and any marks of the search. Distances are written to their store, and delays read from it. */
struct StoredFlow
{
  const SliceStore & codes;
  bool               fullyConnected;
  Marks              kind = Marks::None;
  const SliceStore * marks = nullptr;
};

/** Splits the plateaus of stored codes that are complete up to distance 1, and returns how many slabs it visited.
 *
 * A visit searches a slab and its halos, from the exits in them and from the distances known so far beside its seams.
 * If it lowers one of those, the neighbouring slab is unresolved again. Sweeps go up and down over the `unresolved`
 * slabs until none is left. docs/internals/proofs.md shows why each slab's last visit then had the true distances.
 * Plateaus that are still unresolved after a few visits to each slab are left to SplitWindingPlateaus. */
int64_t
SweepPlateaus(Context &           context,
              const Slabs &       slabs,
              const StoredFlow &  stored,
              std::set<int64_t>   unresolved,
              const std::string & scratchDirectory);
} // namespace cudaseg::watershed
