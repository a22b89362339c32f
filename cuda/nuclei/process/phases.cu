// SPDX-License-Identifier: Apache-2.0

#include "nuclei/process/phases.h"
#include "nuclei/tiles/batch.cuh"
#include "primitives/atomic.cuh"

namespace cudaseg::nuclei
{
namespace
{
/** A team of threads serves one ellipse: each has a ray, or a share of the area. */
constexpr int Team = Rays;
constexpr int BlockSize = 128;

__device__ int
Member()
{
  return static_cast<int>(threadIdx.x % Team);
}

__device__ unsigned long long
SumOverTeam(unsigned long long value)
{
  const unsigned team = 0xffffU << (threadIdx.x & Team);
  for (int distance = Team / 2; distance > 0; distance /= 2)
  {
    value += __shfl_xor_sync(team, value, distance);
  }
  return value;
}

/** Rates an ellipse, and returns its energy to every member of the team. The terms are summed three to a word, each
 * with an offset that keeps it from being negative. */
__device__ float
Rate(const Round & round, const Ellipse & e, Offset ray)
{
  constexpr int      Bits = 21;
  constexpr int      Words = (TermCount + 2) / 3;
  unsigned long long words[Words] = {};
  static_assert(2 * LargestTerm * Rays <= 1 << Bits);
  AddRay(round.map, e, ray, [&](int term, int32_t value) {
    words[term / 3] += static_cast<unsigned long long>(value + LargestTerm) << (term % 3 * Bits);
  });
  CUDASEG_UNROLLED
  for (unsigned long long & word : words)
  {
    word = SumOverTeam(word);
  }
  Terms sums;
  CUDASEG_UNROLLED
  for (int term = 0; term < TermCount; ++term)
  {
    sums.of[term] = static_cast<int32_t>(words[term / 3] >> (term % 3 * Bits) & ((1 << Bits) - 1)) - LargestTerm * Rays;
  }
  return BorderEnergy(sums, round.energy.threshold);
}

__global__ void
LocalSearchKernel(const Group * groups, int steps, bool areNew)
{
  const Group   group = groups[blockIdx.y];
  const Round & round = group.round;
  const Offset  ray = RayNumber(Member());
  for (int64_t i = GlobalThread() / Team; i < group.count; i += GlobalThreads() / Team)
  {
    const Candidate candidate = group.candidates[i];
    LocalSearch     search{ candidate.ellipse, areNew ? Rate(round, candidate.ellipse, ray) : candidate.energy, 0, 0 };
    for (int step = 0; step < steps; ++step)
    {
      const Ellipse proposed = search.Propose(round, candidate.id, areNew ? ~step : step);
      search.Consider(proposed, Rate(round, proposed, ray));
    }
    __syncwarp(0xffffU << (threadIdx.x & Team)); // Every member has read the candidate.
    if (Member() == 0)
    {
      group.candidates[i].ellipse = search.best;
      group.candidates[i].energy = search.energy;
    }
  }
}

/** The paper's scan: from the centre's row, half of the team goes up and half goes down. */
template <typename TVisit>
__device__ void
Scan(const Map & map, const Ellipse & e, const TVisit & visit)
{
  ScanHalf(
    e, Member() < Team / 2 ? -1 : 1, Member() % (Team / 2), Team / 2, [&](int x, int y) { visit(y * map.stride + x); });
}

__global__ void
MarkOverlapsKernel(const Group * groups)
{
  const Group   group = groups[blockIdx.y];
  const Round & round = group.round;
  for (int64_t i = GlobalThread() / Team; i < group.count; i += GlobalThreads() / Team)
  {
    if (const Candidate candidate = group.candidates[i]; candidate.isAlive != 0)
    {
      const uint64_t key = round.KeyOf(candidate);
      Scan(round.map, candidate.ellipse, [&](int at) { Atomic<Gpu>::Min(group.overlaps + at, key); });
    }
  }
}

__global__ void
DeathKernel(const Group * groups)
{
  const Group   group = groups[blockIdx.y];
  const Round & round = group.round;
  for (int64_t i = GlobalThread() / Team; i < group.count; i += GlobalThreads() / Team)
  {
    if (const Candidate candidate = group.candidates[i]; candidate.isAlive != 0)
    {
      const uint64_t     key = round.KeyOf(candidate);
      unsigned long long counts = 0; // The area above, and what is covered below.
      Scan(round.map, candidate.ellipse, [&](int at) { counts += (1ULL << 32) + (group.overlaps[at] < key ? 1 : 0); });
      counts = SumOverTeam(counts);
      __syncwarp(0xffffU << (threadIdx.x & Team)); // Every member has read the candidate.
      if (Member() == 0 && round.Dies(candidate, static_cast<int32_t>(counts), static_cast<int32_t>(counts >> 32)))
      {
        group.candidates[i].isAlive = 0;
      }
    }
  }
}
} // namespace

void
SearchLocally(Gpu gpu, const std::vector<Group> & groups, int steps, bool areNew)
{
  LaunchForTiles(gpu, "nuclei: local search", LocalSearchKernel, groups, Team, BlockSize, steps, areNew);
}

void
MarkOverlaps(Gpu gpu, const std::vector<Group> & groups)
{
  LaunchForTiles(gpu, "nuclei: overlap map", MarkOverlapsKernel, groups, Team, BlockSize);
}

void
ApplyDeaths(Gpu gpu, const std::vector<Group> & groups)
{
  LaunchForTiles(gpu, "nuclei: death", DeathKernel, groups, Team, BlockSize);
}
} // namespace cudaseg::nuclei
