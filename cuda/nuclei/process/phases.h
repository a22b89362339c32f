// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/moves.h"
#include "cudaseg/runtime/executor.h"

/** The phases of an iteration that have a body for each back end. A CPU rates many ellipses in the lanes of a vector,
 * and a GPU has a team of threads for each ellipse. */
namespace cudaseg::nuclei
{
inline constexpr int Lanes = 16; ///< Ellipses that a CPU rates at once.

/** Tries `steps` moves on each candidate, and keeps those that lower its border energy. With `areNew` the candidates
 * are rated first, and draw other moves than they will in a later call. */
void
SearchLocally(Cpu cpu, const Round & round, Candidate * candidates, int64_t count, int steps, bool areNew);
void
SearchLocally(Gpu gpu, const Round & round, Candidate * candidates, int64_t count, int steps, bool areNew);

/** Writes each living candidate's key over its area in the overlap map, wherever that lowers the entry. The overlap map
 * has the layout of the round's map. */
void
MarkOverlaps(Cpu cpu, const Round & round, const Candidate * candidates, int64_t count, uint64_t * overlaps);
void
MarkOverlaps(Gpu gpu, const Round & round, const Candidate * candidates, int64_t count, uint64_t * overlaps);

/** The death step. It only reads the overlap map, so the order does not matter. */
void
ApplyDeaths(Cpu cpu, const Round & round, Candidate * candidates, int64_t count, const uint64_t * overlaps);
void
ApplyDeaths(Gpu gpu, const Round & round, Candidate * candidates, int64_t count, const uint64_t * overlaps);
} // namespace cudaseg::nuclei
