// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/moves.h"
#include "cudaseg/runtime/executor.h"

namespace cudaseg::nuclei
{
// The phases that take an ellipse at a time. A CPU rates many ellipses in the lanes of a vector, and a GPU has a team
// of threads for each.

inline constexpr int Lanes = 16; ///< Ellipses that a CPU rates at once.

/** Moves each candidate downhill, `steps` times. With `areNew`, they are rated first, and draw other moves than
 * they will afterwards. */
void
SearchLocally(Cpu cpu, const Round & round, Candidate * candidates, int64_t count, int steps, bool areNew);
void
SearchLocally(Gpu gpu, const Round & round, Candidate * candidates, int64_t count, int steps, bool areNew);

/** Lowers the overlap map, which is laid out as the round's map, to each living candidate's key over its area. */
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
