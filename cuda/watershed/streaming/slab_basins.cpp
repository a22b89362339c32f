// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/slab_basins.h"

#include "cudaseg/runtime/buffer.h"
#include "runtime/async_task.h"
#include "watershed/streaming/plateau_sweeps.h"

namespace cudaseg::watershed
{
SlabBasins::SlabBasins(Context &                context,
                       const SlabSource &       source,
                       const WatershedJob &     job,
                       const WatershedOptions & options,
                       const SlabPlan &         plan,
                       const std::string &      scratchDirectory,
                       double                   progressEnd,
                       const SliceStore *       flooded)
  : m_Job(job)
  , m_Options(options)
  , m_ScratchDirectory(scratchDirectory)
  , m_Slabs{ Squeezed(job.shape), plan.depth }
  , m_Volume(job, scratchDirectory)
{
  const DrainOnExit drain(context);
  const double      readingEnd = 0.3 * context.PhaseEnd() + 0.7 * progressEnd;
  std::set<int64_t> unresolved;
  for (const int64_t slab : m_Volume.Fill(context, m_Slabs, source, options, readingEnd))
  {
    unresolved.insert(slab / plan.plateauFactor);
  }
  TrimPool(context);
  const Slabs deep{ m_Slabs.shape, plan.depth * plan.plateauFactor };
  const auto  sweep = [&](Marks kind, const SliceStore * marks) {
    m_PlateauVisits += SweepPlateaus(
      context, deep, { m_Volume.Codes(), options.fullyConnected, kind, marks }, unresolved, scratchDirectory);
  };
  if (flooded == nullptr)
  {
    sweep(Marks::None, nullptr);
  }
  else if (!unresolved.empty())
  {
    const SliceStore distances(scratchDirectory, m_Slabs.shape.Slice());
    const SliceStore delays(scratchDirectory, m_Slabs.shape.Slice());
    sweep(Marks::Distances, &distances);
    DelayExits(context, *flooded, distances, delays);
    TrimPool(context);
    sweep(Marks::Delays, &delays);
  }
  CloseSeams(context, plan.depth, progressEnd);
}

void
SlabBasins::DelayExits(Context &          context,
                       const SliceStore & relief,
                       const SliceStore & distances,
                       const SliceStore & delays) const
{
  const auto            operations = Operations::For(context);
  const int64_t         slice = m_Slabs.shape.Slice();
  const int64_t         most = m_Slabs.WithHalos(0).Count();
  const Buffer<char>    heights(context, most * m_Job.relief.bytes);
  const Buffer<Code>    codes(context, most + CodePadding);
  const Buffer<uint8_t> slabDistances(context, most + 2 * slice);
  const Buffer<uint8_t> slabDelays(context, most);
  for (int64_t slab = 0; slab < m_Slabs.Count(); ++slab, context.Tick())
  {
    const int64_t first = m_Slabs.First(slab);
    const int64_t end = m_Slabs.End(slab);
    const int64_t from = std::max<int64_t>(first - 2, 0);
    relief.Get(context, first - 1, end + 1, heights.Data());
    m_Volume.Codes().Get(context, first - 1, end + 1, codes.Data());
    distances.Get(
      context, from, std::min(end + 2, m_Slabs.shape.nz), slabDistances.Data() + (from - first + 2) * slice);
    const Flow flow{
      codes.Data(), m_Slabs.WithHalos(slab), m_Options.fullyConnected, Marks::Delays, slabDelays.Data()
    };
    operations->DelayExits({ heights.Data(), m_Job.relief }, flow, slabDistances.Data() + slice, 1, end - first + 1);
    m_Volume.Codes().Put(context, first, end, codes.Data() + slice);
    delays.Put(context, first, end, slabDelays.Data() + slice);
  }
}

void
SlabBasins::CloseSeams(Context & context, int64_t depth, double progressEnd)
{
  Free(context);
  m_Slabs.depth = depth;
  m_Seams = std::make_unique<Seams>(
    m_Slabs, m_Options.fullyConnected, m_Volume.MarkerValues().size(), m_Job.KeepsRelief(), m_ScratchDirectory);
  Seams::Faces faces;
  AsyncTask    joining(context);
  ForEachSlab(context, *Operations::For(context), { 0, m_Slabs.Count() }, false, progressEnd, [&](const Visit & visit) {
    joining.Finish();
    faces = Seams::Faces::Of(
      context, visit.ids, static_cast<const Code *>(m_Blocks[m_Side].codes.Data()), visit.terrain.shape);
    joining.Start([&, minima = m_SlabMinima](Context &) { m_Seams->Add(minima, std::move(faces)); });
    return false;
  });
  joining.Finish();
  m_Minima = m_Seams->Finish(context);
}

Block
SlabBasins::Table(int64_t slab) const
{
  Block table(HostPlace, IdCount(slab) * sizeof(uint64_t));
  m_Seams->FillTable(slab, static_cast<uint64_t *>(table.Data()));
  return table;
}

void
SlabBasins::Free(const Context & context)
{
  m_Current = -1;
  m_Blocks = {};
  m_Ids = {};
  TrimPool(context);
}

void
SlabBasins::ForEachSlab(Context &                                  context,
                        Operations &                               operations,
                        std::pair<int64_t, int64_t>                range,
                        bool                                       withRelief,
                        double                                     progressEnd,
                        const std::function<bool(const Visit &)> & body)
{
  if (m_Ids.Data() == nullptr || m_Ids.GetPlace() != context.GetPlace())
  {
    Free(context);
    m_Ids = Block(context.GetPlace(), m_Slabs.WithHalos(0).Count() * sizeof(uint32_t));
  }
  auto * const      ids = static_cast<uint32_t *>(m_Ids.Data());
  const int64_t     first = range.first;
  const int64_t     end = range.second;
  const double      progressBegin = context.PhaseEnd();
  const DrainOnExit drain(context);
  AsyncTask         loading(context);
  for (int64_t slab = first; slab < end; ++slab)
  {
    context.BeginPhase(progressBegin + (progressEnd - progressBegin) * static_cast<double>(slab + 1 - first) /
                                         static_cast<double>(end - first));
    context.Synchronize();
    const bool isRepeat = slab == m_Current;
    m_Current = -1;
    if (!isRepeat)
    {
      loading.Finish();
      m_Side = 1 - m_Side;
      if (slab == first)
      {
        m_Volume.Load(context, m_Slabs, slab, withRelief, m_Blocks[m_Side]);
      }
    }
    if (slab + 1 < end)
    {
      loading.Start([this, slab, withRelief, &next = m_Blocks[1 - m_Side]](Context & beside) {
        m_Volume.Load(beside, m_Slabs, slab + 1, withRelief, next);
      });
    }
    else if (slab + 1 < m_Slabs.Count())
    {
      m_Volume.WillLoad(m_Slabs, slab + 1, withRelief);
    }
    const SlabBlocks & blocks = m_Blocks[m_Side];
    const Terrain      terrain{ { blocks.relief.Data(), m_Job.relief },
                                { blocks.markers.Data(), m_Job.labels },
                                ids,
                                m_Slabs.WithHalos(slab),
                                m_Options.fullyConnected };
    if (!isRepeat)
    {
      TrimPool(context);
      const Flow flow{ static_cast<Code *>(blocks.codes.Data()), terrain.shape, m_Options.fullyConnected };
      m_SlabMinima =
        operations.Descend(flow, m_Options, { terrain.markers, m_Volume.MarkerValues(), /* halos */ true }, ids);
      TrimPool(context);
    }
    m_Current = body({ slab, terrain, ids, isRepeat }) ? slab : -1;
  }
  context.Synchronize();
}
} // namespace cudaseg::watershed
