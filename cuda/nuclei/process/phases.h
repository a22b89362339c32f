// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/moves.h"
#include "cudaseg/runtime/executor.h"

#include <vector>

/** The phases of an iteration that have a body for each back end. A CPU rates many ellipses in the lanes of a vector,
 * and a GPU has a team of threads for each ellipse. */
namespace cudaseg::nuclei
{
inline constexpr int Lanes = 16; ///< Ellipses that a CPU rates at once.

/** Some of one tile's candidates. */
struct Group
{
  Round       round;
  Candidate * candidates;
  int64_t     count;
  uint64_t *  overlaps; ///< The tile's overlap map, which has the layout of the round's map.
};

/** Tries `steps` moves on each candidate, and keeps those that lower its border energy. With `areNew` the candidates
 * are rated first, and draw other moves than they will in a later call. */
void
SearchLocally(Cpu cpu, const Round & round, Candidate * candidates, int64_t count, int steps, bool areNew);
void
SearchLocally(Gpu gpu, const std::vector<Group> & groups, int steps, bool areNew);

/** Writes each living candidate's key over its area in the overlap map, wherever that lowers the entry. */
void
MarkOverlaps(Cpu cpu, const Round & round, const Candidate * candidates, int64_t count, uint64_t * overlaps);
void
MarkOverlaps(Gpu gpu, const std::vector<Group> & groups);

/** The death step. It only reads the overlap map, so the order does not matter. */
void
ApplyDeaths(Cpu cpu, const Round & round, Candidate * candidates, int64_t count, const uint64_t * overlaps);
void
ApplyDeaths(Gpu gpu, const std::vector<Group> & groups);

// A GPU serves all the groups in one launch, and a CPU takes them in turn.

inline void
SearchLocally(Cpu cpu, const std::vector<Group> & groups, int steps, bool areNew)
{
  for (const Group & group : groups)
  {
    SearchLocally(cpu, group.round, group.candidates, group.count, steps, areNew);
  }
}

inline void
MarkOverlaps(Cpu cpu, const std::vector<Group> & groups)
{
  for (const Group & group : groups)
  {
    MarkOverlaps(cpu, group.round, group.candidates, group.count, group.overlaps);
  }
}

inline void
ApplyDeaths(Cpu cpu, const std::vector<Group> & groups)
{
  for (const Group & group : groups)
  {
    ApplyDeaths(cpu, group.round, group.candidates, group.count, group.overlaps);
  }
}
} // namespace cudaseg::nuclei
