// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/streamed.h"

#include "primitives/label_range.h"
#include "runtime/async_task.h"
#include "cudaseg/runtime/transfer.h"
#include "watershed/markers/marker_labels.h"
#include "watershed/streaming/slab_basins.h"
#include "watershed/streaming/slab_merger.h"

namespace cudaseg
{
using namespace watershed;

namespace
{
uint64_t *
Entries(const Block & table)
{
  return static_cast<uint64_t *>(table.Data());
}

/** A table of `count` entries on the host, or its copy on the context's device. */
Block
MoveTo(Context & context, Block table, size_t count)
{
  if (!context.OnDevice())
  {
    return table;
  }
  Block copy(context.GetPlace(), count * sizeof(uint64_t));
  context.CopyIn(copy.Data(), table.Data(), count * sizeof(uint64_t));
  return copy;
}

/** Builds each slab's part of the graph. If one needs more than `bytes`, it returns the most basins that a slab has. */
uint64_t
AddParts(Context & context, SlabBasins & basins, SlabMerger & merger, uint64_t bytes, double progressEnd)
{
  const auto operations = Operations::For(context);
  uint64_t   most = 0;
  const auto add = [&](const SlabBasins::Visit & visit) {
    std::vector<uint64_t> present;
    {
      Block table = basins.Table(visit.slab);
      present = ReplaceByRanks(Entries(table), basins.IdCount(visit.slab));
      most = std::max<uint64_t>(most, present.size());
      if (most * SlabGraph::BytesPerBasin > bytes)
      {
        return false;
      }
      table = MoveTo(context, std::move(table), basins.IdCount(visit.slab));
      const DrainOnExit drain(context);
      operations->LookUp(visit.ids, visit.terrain.shape.Count(), Entries(table), visit.ids);
    }
    TrimPool(context);
    const uint64_t spare = bytes - present.size() * (SlabGraph::BytesPerBasin - GraphBytesPerBasin) / 2;
    merger.Add(visit.slab, SlabGraph::Build(context, visit.terrain, std::move(present), spare));
    return false;
  };
  basins.ForEachSlab(context, *operations, { 0, basins.GetSlabs().Count() }, true, progressEnd, add);
  return most * SlabGraph::BytesPerBasin > bytes ? most : 0;
}

std::unique_ptr<SlabMerger>
BuildGraph(Context &            context,
           SlabBasins &         basins,
           const WatershedJob & job,
           uint64_t             budget,
           const std::string &  scratchDirectory,
           double               progressEnd)
{
  for (;;)
  {
    const int64_t  depth = basins.GetSlabs().depth;
    const uint64_t bytes = PartBytes(job, budget, depth, context.OnDevice());
    auto merger = std::make_unique<SlabMerger>(basins.GetSlabs(), basins.Minima(), job.relief, scratchDirectory);
    const uint64_t excess = AddParts(context, basins, *merger, bytes, progressEnd);
    if (excess == 0)
    {
      basins.Free(context);
      return merger;
    }
    if (depth == 1)
    {
      throw GraphTooLarge(std::to_string(basins.Minima()), excess * SlabGraph::BytesPerBasin);
    }
    basins.CloseSeams(context, depth / 2, progressEnd);
  }
}

/** Writes the relief to `flooded`, raised to the water levels that the markers give. */
void
Flood(Context & context, SlabBasins & basins, SlabMerger & merger, const SliceStore & flooded, double progressEnd)
{
  merger.FindWaterLevels(context);
  const auto    operations = Operations::For(context);
  const Slabs & slabs = basins.GetSlabs();
  basins.ForEachSlab(context, *operations, { 0, slabs.Count() }, true, progressEnd, [&](const auto & visit) {
    std::vector<uint64_t> levels;
    {
      const Block table = basins.Table(visit.slab);
      levels.assign(Entries(table), Entries(table) + basins.IdCount(visit.slab));
    }
    merger.LookUp(visit.slab, levels.data(), levels.size());
    // The slab's copy of the relief is not used again, so it is raised in place.
    void * own = const_cast<void *>((visit.terrain.relief + slabs.shape.Slice()).Data());
    operations->Raise(visit.terrain, 1, visit.terrain.shape.nz - 1, { context, levels }, own);
    flooded.Put(context, slabs.First(visit.slab), slabs.End(visit.slab), own);
    return false;
  });
  basins.Free(context);
}
} // namespace

class StreamedBasins::Implementation
{
public:
  Implementation(Context &                context,
                 const SlabSource &       source,
                 const WatershedJob &     job,
                 const WatershedOptions & options,
                 const SlabPlan &         plan,
                 const std::string &      scratchDirectory)
    : m_Job(job)
    , m_GraphBytes(plan.graphBytes)
  {
    const double scale = job.hasMarkers ? 0.5 : 1;
    m_Basins = std::make_unique<SlabBasins>(
      context, source, job, options, plan, scratchDirectory, job.NeedsGraph() ? 0.4 * scale : 0.8);
    if (job.NeedsGraph())
    {
      m_Merger = BuildGraph(context, *m_Basins, job, plan.budget, scratchDirectory, 0.9 * scale);
    }
    if (job.hasMarkers)
    {
      const SliceStore flooded(scratchDirectory, Squeezed(job.shape).Slice() * job.relief.bytes);
      Flood(context, *m_Basins, *m_Merger, flooded, 0.55);
      m_Merger.reset();
      m_Job = job.Flooded();
      const SlabPlan second = plan.isFromBudget ? PlanSlabs(context, m_Job, plan.budget) : plan;
      m_Basins = std::make_unique<SlabBasins>(context,
                                              m_Basins->Volume().FloodedSource(context, flooded),
                                              m_Job,
                                              options,
                                              second,
                                              scratchDirectory,
                                              0.9,
                                              &flooded);
    }
  }

  bool
  Allows(const Labelling & labelling) const
  {
    return (m_Job.NeedsGraph() || !labelling.Merges()) && (m_Job.KeepsRelief() || !labelling.lines);
  }

  LabelCount
  Choose(Context & context, const Labelling & labelling)
  {
    CheckLabelling(labelling, m_Job.hasMarkers);
    if (!Allows(labelling))
    {
      throw Error(ErrorKind::InvalidInput, "merging and lines must be named in the job, which decides what is stored");
    }
    if (m_Labelling == labelling)
    {
      return m_Count;
    }
    m_Labelling.reset();
    m_Table = {};
    m_Basins->Free(context);
    m_Count = m_Merger           ? m_Merger->Merge(context, labelling, m_GraphBytes)
              : m_Job.hasMarkers ? GetMarkerLabels().Count()
                                 : LabelCount{ m_Basins->Minima(), m_Basins->Minima() };
    RequireLabelsFit(m_Count.largest, m_Job.labels, m_Merger ? "regions" : "basins");
    m_Labelling = labelling;
    return m_Count;
  }

  void
  Write(Context & context, int64_t first, int64_t end, Pixels labels)
  {
    const Slabs & slabs = m_Basins->GetSlabs();
    if (!m_Labelling || first < 0 || end > slabs.shape.nz || !(labels.Type() == m_Job.labels))
    {
      throw Error(ErrorKind::InvalidInput,
                  "choose a labelling first, and then ask for slices of the job's volume and type");
    }
    if (first >= end)
    {
      return;
    }
    const bool    lines = m_Labelling->lines;
    const int64_t slice = slabs.shape.Slice();
    const auto    operations = Operations::For(context);
    const size_t  paintedBytes =
      context.OnDevice() ? std::min(slabs.depth, end - first) * slice * m_Job.labels.bytes : 0;
    const Block       painted[2] = { { context.GetPlace(), paintedBytes }, { context.GetPlace(), paintedBytes } };
    const DrainOnExit drain(context);
    AsyncTask         downloading(context);
    const auto        paint = [&](const SlabBasins::Visit & visit) {
      if (!visit.isRepeat)
      {
        MakeTable(context, visit.slab);
      }
      const int64_t from = std::max(first, slabs.First(visit.slab));
      const int64_t count = std::min(end, slabs.End(visit.slab)) - from;
      const int64_t local = from - slabs.First(visit.slab) + 1;
      const Pixels  output = labels + (from - first) * slice;
      const Pixels  target = context.OnDevice() ? Pixels(painted[visit.slab % 2].Data(), m_Job.labels) : output;
      operations->LookUp(visit.ids + local * slice, count * slice, Entries(m_Table), target);
      if (lines)
      {
        operations->DrawLines(visit.terrain, Entries(m_Table), local, local + count, target);
      }
      if (context.OnDevice())
      {
        context.Synchronize();
        downloading.Start([=](Context & beside) {
          Download(beside, output.Data(), target.Data(), count * slice * output.Type().bytes);
        });
      }
      if (from + count == slabs.End(visit.slab)) // The next slab needs the room.
      {
        m_Table = {};
      }
      return m_Table.Data() != nullptr;
    };
    m_Basins->ForEachSlab(context, *operations, { first / slabs.depth, DivideUp(end, slabs.depth) }, lines, 1, paint);
    downloading.Finish();
  }

  int64_t
  PlateauVisits() const
  {
    return m_Basins->PlateauVisits();
  }

private:
  MarkerLabels
  GetMarkerLabels() const
  {
    return { m_Basins->Minima(), m_Basins->Volume().MarkerValues() };
  }

  /** Finds the label of each of a slab's ids. */
  void
  MakeTable(Context & context, int64_t slab)
  {
    m_Table = {};
    Block        table = m_Basins->Table(slab);
    const size_t count = m_Basins->IdCount(slab);
    if (m_Merger)
    {
      m_Merger->LookUp(slab, Entries(table), count);
    }
    else if (m_Job.hasMarkers)
    {
      std::transform(Entries(table), Entries(table) + count, Entries(table), GetMarkerLabels());
    }
    m_Table = MoveTo(context, std::move(table), count);
  }

  WatershedJob                m_Job;
  uint64_t                    m_GraphBytes;
  std::unique_ptr<SlabBasins> m_Basins;
  std::unique_ptr<SlabMerger> m_Merger; ///< It is null if the job does not merge.
  std::optional<Labelling>    m_Labelling;
  LabelCount                  m_Count;
  Block                       m_Table; ///< The labels of the ids of the slab that was last visited.
};

StreamedBasins::StreamedBasins(Context &                context,
                               const SlabSource &       source,
                               const WatershedJob &     job,
                               const WatershedOptions & options,
                               const SlabPlan &         plan,
                               const std::string &      scratchDirectory)
{
  if (job.shape.Count() == 0 || plan.depth < 1)
  {
    throw Error(ErrorKind::InvalidInput,
                "a streamed watershed needs at least one voxel, and slabs of at least one slice");
  }
  m_Implementation = std::make_unique<Implementation>(context, source, job, options, plan, scratchDirectory);
}

StreamedBasins::~StreamedBasins() = default;

bool
StreamedBasins::Allows(const Labelling & labelling) const
{
  return m_Implementation->Allows(labelling);
}

LabelCount
StreamedBasins::Choose(Context & context, const Labelling & labelling)
{
  return m_Implementation->Choose(context, labelling);
}

void
StreamedBasins::Write(Context & context, int64_t first, int64_t end, Pixels labels)
{
  m_Implementation->Write(context, first, end, labels);
}

int64_t
StreamedBasins::PlateauVisits() const
{
  return m_Implementation->PlateauVisits();
}
} // namespace cudaseg
