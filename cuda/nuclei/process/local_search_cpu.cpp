// SPDX-License-Identifier: Apache-2.0

#include "nuclei/process/phases.h"
#include "cudaseg/runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nuclei/process/local_search_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::nuclei::HWY_NAMESPACE
{
/** Ellipses field by field, so that the compiler turns a loop over the lanes into vector code. */
struct Ellipses
{
  int32_t x[Lanes];
  int32_t y[Lanes];
  int32_t mean[Lanes];
  int32_t stretch[Lanes];
  int32_t shear[Lanes];

  Ellipse
  Get(int i) const
  {
    return { x[i], y[i], mean[i], stretch[i], shear[i] };
  }

  void
  Set(int i, const Ellipse & e)
  {
    x[i] = e.x;
    y[i] = e.y;
    mean[i] = e.mean;
    stretch[i] = e.stretch;
    shear[i] = e.shear;
  }
};

HWY_INLINE void
Rate(const Round & round, const Ellipses & ellipses, float * energies)
{
  alignas(64) int32_t sums[TermCount][Lanes] = {};
  for (int ray = 0; ray < Rays; ++ray)
  {
    const Offset along = RayNumber(ray);
    for (int i = 0; i < Lanes; ++i)
    {
      AddRay(round.map, ellipses.Get(i), along, [&](int term, int32_t value) { sums[term][i] += value; });
    }
  }
  for (int i = 0; i < Lanes; ++i)
  {
    Terms terms;
    CUDASEG_UNROLLED
    for (int t = 0; t < TermCount; ++t)
    {
      terms.of[t] = sums[t][i];
    }
    energies[i] = BorderEnergy(terms, round.energy.threshold);
  }
}

/** Runs the local search for up to Lanes candidates at once. Spare lanes repeat the last candidate. */
HWY_FLATTEN HWY_NOINLINE void
SearchLanes(const Round & shared, Candidate * candidates, int count, int steps, bool areNew)
{
  const Round          round = shared;
  alignas(64) Ellipses best;
  alignas(64) Ellipses proposed;
  alignas(64) float    energies[Lanes];
  alignas(64) float    proposedEnergies[Lanes];
  alignas(64) uint32_t ids[Lanes];
  alignas(64) uint32_t moves[Lanes] = {};
  alignas(64) int32_t  signs[Lanes] = {};
  for (int i = 0; i < Lanes; ++i)
  {
    const Candidate & candidate = candidates[Min(i, count - 1)];
    best.Set(i, candidate.ellipse);
    energies[i] = candidate.energy;
    ids[i] = candidate.id;
  }
  if (areNew)
  {
    Rate(round, best, energies);
  }
  for (int step = 0; step < steps; ++step)
  {
    for (int i = 0; i < Lanes; ++i)
    {
      LocalSearch search{ best.Get(i), energies[i], moves[i], signs[i] };
      proposed.Set(i, search.Propose(round, ids[i], areNew ? ~step : step));
      moves[i] = search.move;
      signs[i] = search.sign;
    }
    Rate(round, proposed, proposedEnergies);
    for (int i = 0; i < Lanes; ++i)
    {
      LocalSearch search{ best.Get(i), energies[i], moves[i], signs[i] };
      search.Consider(proposed.Get(i), proposedEnergies[i]);
      best.Set(i, search.best);
      energies[i] = search.energy;
      signs[i] = search.sign;
    }
  }
  for (int i = 0; i < count; ++i)
  {
    candidates[i].ellipse = best.Get(i);
    candidates[i].energy = energies[i];
  }
}
} // namespace cudaseg::nuclei::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::nuclei
{
HWY_EXPORT(SearchLanes);

void
SearchLocally(Cpu cpu, const Round & round, Candidate * candidates, int64_t count, int steps, bool areNew)
{
  ParallelRanges(cpu.context, count, Lanes, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(SearchLanes)(round, candidates + begin, static_cast<int>(end - begin), steps, areNew);
  });
}
} // namespace cudaseg::nuclei
#endif
