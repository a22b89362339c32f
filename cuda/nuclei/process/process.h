// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/field.h"
#include "nuclei/map/pyramid.h"
#include "nuclei/process/phases.h"
#include "nuclei/tiles/overlaps.h"
#include "primitives/work_list.h"

#include <utility>

/** The core of the search: simulated annealing by birth and death on one tile. Each iteration adds ellipses at random,
 * improves all by a local search, and removes those that fit badly or overlap better ones. */
namespace cudaseg::nuclei
{
/** The candidates are in an arbitrary order, on which no result depends (see docs/internals/proofs.md). */
template <typename TExecutor>
class Process
{
public:
  Process(TExecutor executor, const Field<TExecutor> & field, const Box & box, const Setting & setting)
    : m_Executor(executor)
    , m_Context(executor.context)
    , m_Model(setting.model)
    , m_Box(box)
    , m_Round{ field.GetMap(),
               field.GetVotes(),
               m_Model.energy,
               setting.leastRadius * Steps,
               setting.greatestRadius * Steps,
               setting.seed,
               0,
               m_Model.beta,
               0,
               m_Model.overlapWeight,
               m_Model.freeOverlap }
    , m_Births(m_Model.births)
    , m_Cells(m_Context, DivideUp(box.width, CellSize) * DivideUp(box.height, CellSize))
    , m_Counts(m_Context, 2)
    , m_Overlaps(m_Context, box.Grown(MapMargin).Count())
    , m_Candidates(m_Context, 0)
    , m_Spare(m_Context, 0)
  {
    ListCells();
    if (m_CellCount > 0)
    {
      m_Context.Fill(m_Overlaps.Data(), 0xff, m_Overlaps.Bytes());
    }
  }

  /** Runs iterations until the candidates stop changing. `kill()` is the death step. */
  template <typename TKill>
  void
  Anneal(const TKill & kill)
  {
    for (bool isSettled = m_CellCount == 0; !isSettled;)
    {
      const int64_t before = m_Survivors;
      AddNewborns();
      kill();
      const int64_t newcomers = RemoveDead();
      const int64_t changes = newcomers + before - (m_Survivors - newcomers);
      const auto    iterations = static_cast<int>(++m_Round.iteration);
      isSettled = iterations >= m_Model.mostIterations || (iterations >= m_Model.leastIterations &&
                                                           (changes == 0 || m_Survivors > m_Model.stopRatio * changes));
      m_Births *= m_Model.birthsFactor;
      m_Round.beta *= m_Model.betaFactor;
      m_Round.logDelta += m_Model.logDeltaStep;
    }
  }

  /** The death step, in which order plays no part. Newborns are first tested against the survivors alone, so that a
   * newborn that is going to die cannot kill another by overlapping it. */
  void
  ApplyDeathsInParallel()
  {
    Candidate * const newborns = Candidates() + m_Survivors;
    MarkOverlaps(m_Executor, m_Round, Candidates(), m_Survivors, m_Overlaps.Data());
    ApplyDeaths(m_Executor, m_Round, newborns, m_Newborns, m_Overlaps.Data());
    MarkOverlaps(m_Executor, m_Round, newborns, m_Newborns, m_Overlaps.Data());
    ApplyDeaths(m_Executor, m_Round, Candidates(), Count(), m_Overlaps.Data());
  }

  const Round &
  GetRound() const
  {
    return m_Round;
  }

  /** The survivors, and then any newborns. */
  Candidate *
  Candidates() const
  {
    return m_Candidates.Data();
  }

  int64_t
  Count() const
  {
    return m_Survivors + m_Newborns;
  }

  /** The overlap map. Births are rarer where it has a key of the iteration before. */
  uint64_t *
  Overlaps() const
  {
    return m_Overlaps.Data();
  }

  // The rest is public only because nvcc allows no lambda for the device in a private function.

  /** Lists the cells in which the network sees a nucleus: each entry is a row, a column, and a rate of birth out of
   * 255. */
  void
  ListCells()
  {
    const Activations votes = m_Round.votes.cells;
    const auto        columns = static_cast<uint32_t>(DivideUp(m_Box.width, CellSize));
    const float       faintest = m_Model.faintestBirth;
    m_Counts.Zero();
    ForEachAppending(m_Executor,
                     "nuclei: fertile cells",
                     m_Cells.Count(),
                     { m_Cells.Data(), m_Counts.Data() },
                     [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
                       const uint32_t row = static_cast<uint32_t>(i) / columns;
                       const uint32_t column = static_cast<uint32_t>(i) % columns;
                       uint8_t        most = 0;
                       for (uint32_t quarter = 0; quarter < 4; ++quarter)
                       {
                         const auto x = static_cast<int>(2 * column + quarter % 2);
                         most = Max(most, votes.At(x, static_cast<int>(2 * row + quarter / 2))[Confidence]);
                       }
                       const auto rate = static_cast<uint32_t>(255 * Clamp(ChanceOf(most) / faintest - 1, 0.0F, 1.0F));
                       append.If(rate > 0, row << 20 | column << 8 | rate);
                     });
    m_CellCount = m_Context.Read(m_Counts.Data());
  }

  /** Adds ellipses by a Poisson process whose rate follows the network's confidence, and then runs everyone's local
   * search. */
  void
  AddNewborns()
  {
    if (const int64_t room = m_Survivors + m_CellCount; room > m_Candidates.Count())
    {
      m_Spare = Buffer<Candidate>(m_Context, room + room / 4);
      m_Context.Copy(m_Spare.Data(), Candidates(), m_Survivors * sizeof(Candidate));
      m_Candidates = std::exchange(m_Spare, Buffer<Candidate>(m_Context, m_Spare.Count()));
    }
    const Round            round = m_Round;
    const uint32_t * const cells = m_Cells.Data();
    const uint64_t * const overlaps = m_Overlaps.Data();
    Candidate * const      newborns = Candidates() + m_Survivors;
    uint32_t * const       count = m_Counts.Data();
    const auto             left = static_cast<uint32_t>(m_Box.x / CellSize);
    const auto             top = static_cast<uint32_t>(m_Box.y / CellSize);
    const float            open = m_Births / 255;
    const float            covered = open * m_Model.coveredBirths;
    m_Counts.Zero();
    ForEach(m_Executor, "nuclei: birth", m_CellCount, [=] CUDASEG_LAMBDA(int64_t i) {
      const uint32_t row = cells[i] >> 20;
      const uint32_t column = cells[i] >> 8 & 0xfff;
      const auto     x = static_cast<int32_t>(column * CellSize + MapMargin);
      const auto     y = static_cast<int32_t>(row * CellSize + MapMargin);
      const auto     rate = static_cast<float>(cells[i] & 255);
      const float    u = UnitOf(round.Random(RandomUse::Birth, left + column, top + row).a);
      if (u < rate * open &&
          (u < rate * covered || !round.IsOfLastIteration(overlaps[(y + 2) * round.map.stride + x + 2])))
      {
        newborns[Atomic<TExecutor>::Add(count, 1U)] =
          round.Newborn(round.Random(RandomUse::Mark, left + column, top + row), x, y);
      }
    });
    m_Newborns = m_Context.Read(count);
    if (!round.energy.isBorder)
    {
      ForEachCostly<64>(m_Executor, "nuclei: follow votes", m_Newborns, [=] CUDASEG_LAMBDA(int64_t i) {
        round.FollowVotes(newborns[i]);
      });
      DropPoorNewborns();
      return;
    }
    SearchLocally(m_Executor, round, newborns, m_Newborns, m_Model.newbornSteps, /* areNew */ true);
    DropPoorNewborns();
    SearchLocally(m_Executor, round, Candidates(), m_Survivors, m_Model.survivorSteps, /* areNew */ false);
    SearchLocally(m_Executor, round, newborns, m_Newborns, m_Model.keptNewbornSteps, /* areNew */ false);
  }

  /** Drops the newborns whose energy is still poor. Most are far from any nucleus, and not worth a long search. */
  void
  DropPoorNewborns()
  {
    Candidate * const newborns = Candidates() + m_Survivors;
    Candidate * const kept = m_Spare.Data();
    uint32_t * const  count = m_Counts.Data();
    const float       poorEnergy = m_Model.poorEnergy;
    m_Counts.Zero();
    ForEach(m_Executor, "nuclei: drop poor newborns", m_Newborns, [=] CUDASEG_LAMBDA(int64_t i) {
      if (newborns[i].energy < poorEnergy)
      {
        kept[Atomic<TExecutor>::Add(count, 1U)] = newborns[i];
      }
    });
    m_Newborns = m_Context.Read(count);
    m_Context.Copy(newborns, kept, m_Newborns * sizeof(Candidate));
  }

  /** Drops the dead, and returns how many newborns are left. */
  int64_t
  RemoveDead()
  {
    const Candidate * const from = Candidates();
    Candidate * const       to = m_Spare.Data();
    uint32_t * const        counts = m_Counts.Data();
    const int64_t           survivors = m_Survivors;
    m_Counts.Zero();
    ForEach(m_Executor, "nuclei: survivors", Count(), [=] CUDASEG_LAMBDA(int64_t i) {
      if (from[i].isAlive != 0)
      {
        to[Atomic<TExecutor>::Add(counts, 1U)] = from[i];
        if (i >= survivors)
        {
          Atomic<TExecutor>::Add(counts + 1, 1U);
        }
      }
    });
    uint32_t totals[2] = {};
    m_Context.CopyOut(totals, counts, sizeof(totals));
    std::swap(m_Candidates, m_Spare);
    m_Survivors = totals[0];
    m_Newborns = 0;
    return totals[1];
  }

private:
  TExecutor         m_Executor;
  Context &         m_Context;
  const Model &     m_Model;
  Box               m_Box;
  Round             m_Round;
  float             m_Births;
  Buffer<uint32_t>  m_Cells;
  Buffer<uint32_t>  m_Counts;
  Buffer<uint64_t>  m_Overlaps;
  Buffer<Candidate> m_Candidates;
  Buffer<Candidate> m_Spare;
  int64_t           m_CellCount = 0;
  int64_t           m_Survivors = 0;
  int64_t           m_Newborns = 0;
};

/** Searches the planes at their own scale. */
template <typename TExecutor>
std::vector<Record>
DetectAtScale(TExecutor executor, Planes & planes, const Setting & setting)
{
  const Field<TExecutor> field(executor, planes, setting);
  Process<TExecutor>     process(executor, field, planes.box, setting);
  process.Anneal([&] { process.ApplyDeathsInParallel(); });
  std::vector<Record> records = field.Describe(process.GetRound(), process.Candidates(), process.Count());
  DropOverlapping(records);
  return records;
}

template <typename TExecutor>
std::vector<Record>
DetectOn(TExecutor executor, Planes & planes, const Setting & setting)
{
  constexpr float     LeastOnCoarserScale = 4.5F; // The scale before has the better view of a smaller mean radius.
  std::vector<Record> records = DetectAtScale(executor, planes, setting.AtScale(0));
  for (int scale = 1; scale < Scales && setting.greatestRadius > static_cast<float>(LargestRadius << (scale - 1));
       ++scale)
  {
    planes = Halved(executor, planes);
    std::vector<Record> coarser;
    for (const Record & record : DetectAtScale(executor, planes, setting.AtScale(scale)))
    {
      coarser.insert(coarser.end(), record.mean >= LeastOnCoarserScale * Steps ? 1 : 0, record.Enlarged(1 << scale));
    }
    MergeCoarser(records, coarser);
    DropOverlapping(records);
  }
  return records;
}
} // namespace cudaseg::nuclei
