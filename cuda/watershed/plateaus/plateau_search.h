// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/phases.h"
#include "watershed/plateaus/bit_fronts.h"

#include <algorithm>

/** Drives the breadth-first search of plateaus.h from one front to the next, on either back end. A seed is a voxel near
 * a slab's seam whose distance is known from an earlier search. */
namespace cudaseg::watershed
{
template <typename TExecutor>
void
InjectSeeds(TExecutor        executor,
            const Flow &     flow,
            const Fronts &   fronts,
            int              face,
            uint64_t         distance,
            const uint64_t * seeds,
            int64_t          count)
{
  ForEach(executor, "watershed: plateau seeds", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const uint64_t way = seeds[i] / fronts.log.slice;
    const int64_t  voxel = fronts.log.starts[face] + static_cast<int64_t>(seeds[i] - way * fronts.log.slice);
    if (Atomic<TExecutor>::Load(flow.codes + voxel) == Flat)
    {
      Atomic<TExecutor>::Or(flow.codes + voxel, DistanceTag(distance));
      fronts.Append<TExecutor>(distance, &voxel, 1);
    }
    if (flow.kind == Marks::Delays && IsInFront(Atomic<TExecutor>::Load(flow.codes + voxel), distance))
    {
      flow.marks[voxel] = static_cast<uint8_t>(way % FaceLog::Delays);
    }
  });
}

/** One search. A seed joins the front at its distance, unless the search has reached its voxel sooner. */
template <typename TExecutor>
class PlateauSearch
{
public:
  PlateauSearch(TExecutor executor, const Flow & flow)
    : m_Executor(executor)
    , m_Flow(flow)
    , m_Lists(executor.context, 2 * std::max<int64_t>(flow.shape.Count() / 64, 16))
    , m_State(executor.context, 1)
    , m_Fronts{ m_State.Data(), m_Lists.Data(), static_cast<uint64_t>(m_Lists.Count() / 2) }
  {}

  void
  FromExits(ConstPixels relief, ExitBits exits)
  {
    Write(FrontState::At(1, 0));
    JoinExits(m_Executor, relief, m_Flow, exits, m_Fronts);
    Advance();
  }

  void
  FromDistanceOne()
  {
    Write(FrontState::At(1, m_Fronts.capacity + 1)); // As if its list had overflowed.
    Advance();
  }

  void
  FromDistanceOne(FaceDistances & faces)
  {
    Context &              context = m_Executor.context;
    const int64_t          slice = m_Flow.shape.Slice();
    const Buffer<uint64_t> entries(context, 4 * slice);
    Buffer<uint64_t>       counts(context, 4);
    counts.Zero();
    m_Fronts.log = { entries.Data(), counts.Data(), static_cast<uint64_t>(slice), {} };

    std::vector<Buffer<uint64_t>> copies;
    for (int face = 0; face < 4; ++face)
    {
      const std::vector<uint64_t> & known = faces.entries[face];
      m_Fronts.log.starts[face] = faces.slices[face] * slice;
      m_Seeds[face] = { known.data(),
                        known.data() + known.size(),
                        context.OnDevice() ? copies.emplace_back(context, known).Data() : known.data() };
    }
    FromDistanceOne();

    for (int face = 0; face < 4; ++face)
    {
      std::vector<uint64_t> & found = faces.entries[face];
      found = std::vector<uint64_t>();
      found.resize(context.Read(counts.Data() + face));
      context.CopyOut(found.data(), entries.Data() + face * slice, found.size() * sizeof(uint64_t));
    }
  }

private:
  static constexpr uint64_t Never = ~uint64_t{};

  struct Seeds
  {
    const uint64_t * next = nullptr;
    const uint64_t * end = nullptr;
    const uint64_t * nextInContext = nullptr;
  };

  void
  Write(const FrontState & state)
  {
    m_Executor.context.CopyIn(m_Fronts.state, &state, sizeof(state));
  }

  uint64_t
  EntriesPerDistance() const
  {
    return FaceLog::Delays * m_Fronts.log.slice;
  }

  uint64_t
  NextSeedDistance() const
  {
    uint64_t distance = Never;
    for (const Seeds & seeds : m_Seeds)
    {
      distance = seeds.next == seeds.end ? distance : std::min(distance, *seeds.next / EntriesPerDistance());
    }
    return distance;
  }

  /** Calls `inject(face, seeds, count)` with the seeds at a distance, which are in the context's memory. */
  template <typename TInject>
  void
  TakeSeeds(uint64_t distance, const TInject & inject)
  {
    const uint64_t beyond = (distance + 1) * EntriesPerDistance();
    for (int face = 0; face < 4; ++face)
    {
      Seeds &       seeds = m_Seeds[face];
      const int64_t count =
        std::partition_point(seeds.next, seeds.end, [&](uint64_t seed) { return seed < beyond; }) - seeds.next;
      if (count > 0)
      {
        inject(face, seeds.nextInContext, count);
      }
      seeds.next += count;
      seeds.nextInContext += count;
    }
  }

  void
  AdvanceInBits(uint64_t distance)
  {
    const FaceLog & log = m_Fronts.log;
    BitFronts       bits(m_Executor.context, m_Flow, distance);
    while (!bits.IsNarrow())
    {
      bits.Advance(log);
      TakeSeeds(bits.Distance(), [&](int face, const uint64_t * seeds, int64_t count) {
        std::for_each(seeds, seeds + count, [&](uint64_t seed) {
          bits.Inject(log.starts[face] + static_cast<int64_t>(seed % log.slice), seed / log.slice % FaceLog::Delays);
        });
      });
    }
    bits.List(m_Fronts);
  }

  void
  Advance()
  {
    // A device is given more and more wide fronts at a time. Those that turn out to be empty cost little.
    uint64_t batch = 8;
    for (Context & context = m_Executor.context;; context.Tick())
    {
      const FrontState now = context.Read(m_Fronts.state);
      m_Fronts.stopDistance = NextSeedDistance();
      if (now.Size() == 0 && m_Fronts.stopDistance == Never)
      {
        return;
      }
      if (m_Fronts.log.entries != nullptr &&
          now.distance + uint64_t{ 2 } * FrontsPerVisit > Never / EntriesPerDistance())
      {
        throw Error(ErrorKind::InvalidInput, "a plateau is too long to be split in slabs of this size");
      }
      if (now.distance == m_Fronts.stopDistance)
      {
        TakeSeeds(now.distance, [&](int face, const uint64_t * seeds, int64_t count) {
          InjectSeeds(m_Executor, m_Flow, m_Fronts, face, now.distance, seeds, count);
        });
      }
      else if (now.Size() == 0)
      {
        Write(FrontState::At(m_Fronts.stopDistance, 0));
      }
      else if (m_Fronts.IsNarrow(now.Size()))
      {
        AdvanceNarrow(m_Executor, m_Flow, m_Fronts);
      }
      else if (context.OnDevice())
      {
        for (uint64_t distance = now.distance; distance < std::min(now.distance + batch, m_Fronts.stopDistance);
             ++distance)
        {
          AdvanceWide(m_Executor, m_Flow, m_Fronts, distance);
        }
        AdvanceNarrow(m_Executor, m_Flow, m_Fronts);
        batch = std::min<uint64_t>(2 * batch, 64);
      }
      else if (BitFronts::IsWorthStarting(m_Flow, now.Size()))
      {
        AdvanceInBits(now.distance);
      }
      else
      {
        AdvanceWide(m_Executor, m_Flow, m_Fronts, now.distance);
      }
    }
  }

  TExecutor            m_Executor;
  Flow                 m_Flow;
  Buffer<int64_t>      m_Lists;
  Buffer<FrontState>   m_State;
  Fronts               m_Fronts;
  std::array<Seeds, 4> m_Seeds;
};

/** Implements Operations::SplitPlateausAgain. Distance 1 keeps its tag, and all greater ones get that of 2. */
template <typename TExecutor>
void
SearchAgain(TExecutor executor, const Flow & flow, FaceDistances & faces)
{
  const int64_t      voxels = flow.shape.Count();
  const Buffer<Code> beforeBuffer(executor.context, voxels);
  Code *             before = beforeBuffer.Data();
  Code *             codes = flow.codes;
  ForEach(executor, "watershed: forget distances", voxels, [=] CUDASEG_LAMBDA(int64_t i) {
    const Code code = codes[i] >= DistanceTag(2) ? Flat : codes[i];
    before[i] = code;
    codes[i] = code;
  });
  PlateauSearch<TExecutor>(executor, flow).FromDistanceOne(faces);
  ForEach(executor, "watershed: tag distances", voxels, [=] CUDASEG_LAMBDA(int64_t i) {
    codes[i] |= codes[i] != before[i] ? DistanceTag(2) : 0;
  });
}
} // namespace cudaseg::watershed
