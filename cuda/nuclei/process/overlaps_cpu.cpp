// SPDX-License-Identifier: Apache-2.0

#include "nuclei/process/phases.h"
#include "primitives/atomic.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg::nuclei
{
namespace
{
constexpr int64_t Grain = 64;

/** Calls `visit(index in the map)` for each pixel of an ellipse. */
template <typename TVisit>
void
Scan(const Map & map, const Ellipse & e, const TVisit & visit)
{
  for (const int side : { -1, 1 })
  {
    ScanHalf(e, side, 0, 1, [&, stride = map.stride](int x, int y) { visit(y * stride + x); });
  }
}
} // namespace

void
MarkOverlaps(Cpu cpu, const Round & round, const Candidate * candidates, int64_t count, uint64_t * overlaps)
{
  ParallelRanges(cpu.context, count, Grain, [&](int64_t begin, int64_t end) {
    for (const Candidate * candidate = candidates + begin; candidate != candidates + end; ++candidate)
    {
      if (candidate->isAlive != 0)
      {
        Scan(round.map, candidate->ellipse, [overlaps, key = round.KeyOf(*candidate)](int at) {
          Atomic<Cpu>::Min(overlaps + at, key);
        });
      }
    }
  });
}

void
ApplyDeaths(Cpu cpu, const Round & round, Candidate * candidates, int64_t count, const uint64_t * overlaps)
{
  ParallelRanges(cpu.context, count, Grain, [&](int64_t begin, int64_t end) {
    for (Candidate * candidate = candidates + begin; candidate != candidates + end; ++candidate)
    {
      if (candidate->isAlive == 0 || round.Dies(*candidate, 0, 1))
      {
        candidate->isAlive = 0;
        continue;
      }
      int32_t covered = 0;
      int32_t area = 0;
      Scan(round.map, candidate->ellipse, [&, key = round.KeyOf(*candidate)](int at) {
        covered += overlaps[at] < key ? 1 : 0;
        ++area;
      });
      candidate->isAlive = round.Dies(*candidate, covered, area) ? 0 : 1;
    }
  });
}
} // namespace cudaseg::nuclei
