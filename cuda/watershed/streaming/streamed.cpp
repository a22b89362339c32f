// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/streamed.h"

#include "primitives/label_range.h"
#include "runtime/async_task.h"
#include "cudaseg/runtime/transfer.h"
#include "watershed/streaming/plateau_sweeps.h"
#include "watershed/streaming/seams.h"
#include "watershed/streaming/stored_volume.h"

namespace cudaseg
{
using namespace watershed;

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
    , m_Options(options)
    , m_Slabs{ Squeezed(job.shape), plan.depth }
    , m_Volume(job, m_Slabs, scratchDirectory)
  {
    const DrainOnExit drain(context);
    const double      scale = job.NeedsGraph() ? 0.5 : 1;
    std::set<int64_t> unresolved = m_Volume.Fill(context, source, options, plan.graphBytes, 0.55 * scale);
    Trim(context);
    m_PlateauVisits = SweepPlateaus(
      context, m_Slabs, options.fullyConnected, m_Volume.Codes(), std::move(unresolved), scratchDirectory);
    Trim(context);
    m_Seams = std::make_unique<Seams>(
      m_Slabs, options.fullyConnected, m_Volume.MarkerValues().size(), job.KeepsRelief(), scratchDirectory);
    CloseSeams(context, 0.8 * scale);
    if (job.NeedsGraph())
    {
      RequireGraphFits(m_Minima + m_Volume.MarkerValues().size(), plan.graphBytes);
      BuildGraph(context, plan.graphBytes, 0.9);
    }
  }

  bool
  Allows(const Labelling & labelling) const
  {
    return (m_Job.NeedsGraph() || !labelling.Merges()) && (m_Job.KeepsRelief() || !labelling.lines);
  }

  LabelCount
  Choose(const Labelling & labelling)
  {
    CheckLabelling(labelling, m_Job.hasMarkers);
    if (!Allows(labelling))
    {
      throw Error(ErrorKind::InvalidInput, "merging and lines must be named in the job, which decides what is stored");
    }
    if (m_Labelling == labelling)
    {
      return m_Labels.count;
    }
    m_Labelling.reset();
    m_Current = -1;
    m_Labels = { {}, { m_Minima, m_Minima } };
    if (m_Graph)
    {
      m_Labels = m_Job.hasMarkers ? m_Graph->Flood(m_Volume.MarkerValues()) : m_Graph->Merge(labelling);
    }
    RequireLabelsFit(m_Labels.count.largest, m_Job.labels, m_Graph ? "regions" : "basins");
    m_Labelling = labelling;
    return m_Labels.count;
  }

  void
  Write(Context & context, int64_t first, int64_t end, Pixels labels)
  {
    if (!m_Labelling || first < 0 || end > m_Slabs.shape.nz || !(labels.Type() == m_Job.labels))
    {
      throw Error(ErrorKind::InvalidInput,
                  "choose a labelling first, and then ask for slices of the job's volume and type");
    }
    if (first >= end)
    {
      return;
    }
    const bool    lines = m_Labelling->lines;
    const int64_t slice = m_Slabs.shape.Slice();
    const auto    operations = Operations::For(context);
    const size_t  paintedBytes =
      context.OnDevice() ? std::min(m_Slabs.depth, end - first) * slice * m_Job.labels.bytes : 0;
    const Block       painted[2] = { { context.GetPlace(), paintedBytes }, { context.GetPlace(), paintedBytes } };
    const DrainOnExit drain(context);
    AsyncTask         downloading(context);
    ForEachSlab(context, *operations, first / m_Slabs.depth, DivideUp(end, m_Slabs.depth), lines, 1, [&](int64_t slab) {
      if (m_Current != slab)
      {
        MakeTable(context, slab, m_Labels.labels);
        m_Current = slab;
      }
      const int64_t from = std::max(first, m_Slabs.First(slab));
      const int64_t count = std::min(end, m_Slabs.End(slab)) - from;
      const int64_t local = from - m_Slabs.First(slab) + 1;
      const Pixels  output = labels + (from - first) * slice;
      const Pixels  target = context.OnDevice() ? Pixels(painted[slab % 2].Data(), m_Job.labels) : output;
      operations->LookUp(Ids() + local * slice, count * slice, Table(), target);
      if (lines)
      {
        operations->DrawLines(TerrainOf(slab), Table(), local, local + count, target);
      }
      if (context.OnDevice())
      {
        context.Synchronize();
        downloading.Start([=](Context & beside) {
          Download(beside, output.Data(), target.Data(), count * slice * output.Type().bytes);
        });
      }
    });
    downloading.Finish();
  }

  int64_t
  PlateauVisits() const
  {
    return m_PlateauVisits;
  }

private:
  /** What the pool caches counts against the budget. Beside a device, the host has room for the staging blocks. */
  static void
  Trim(const Context & context)
  {
    TrimHostPool(context.OnDevice() ? size_t{ 64 } << 20 : 0);
  }

  uint32_t *
  Ids() const
  {
    return static_cast<uint32_t *>(m_Ids.Data());
  }
  const uint64_t *
  Table() const
  {
    return static_cast<const uint64_t *>(m_Table.Data());
  }

  Terrain
  TerrainOf(int64_t slab) const
  {
    const SlabBlocks & blocks = m_Blocks[m_Side];
    return { { blocks.relief.Data(), m_Job.relief },
             { blocks.markers.Data(), m_Job.labels },
             Ids(),
             m_Slabs.WithHalos(slab),
             m_Options.fullyConnected };
  }

  /** Calls `body(slab)` with the slab's ids in place, while the next slab is loaded. It spares the current slab that.
   */
  void
  ForEachSlab(Context &                            context,
              Operations &                         operations,
              int64_t                              first,
              int64_t                              end,
              bool                                 withRelief,
              double                               progressEnd,
              const std::function<void(int64_t)> & body)
  {
    if (m_Ids.Data() == nullptr || m_Ids.GetPlace() != context.GetPlace())
    {
      m_Current = -1;
      m_Blocks = {};
      m_Ids = Block(context.GetPlace(), m_Slabs.WithHalos(0).Count() * sizeof(uint32_t));
    }
    const double progressBegin = context.PhaseEnd();
    AsyncTask    loading(context);
    for (int64_t slab = first; slab < end; ++slab)
    {
      context.BeginPhase(progressBegin + (progressEnd - progressBegin) * static_cast<double>(slab + 1 - first) /
                                           static_cast<double>(end - first));
      context.Synchronize();
      const bool fresh = slab != m_Current;
      if (fresh)
      {
        m_Current = -1;
        m_Table = {};
        Trim(context);
        loading.Finish();
        m_Side = 1 - m_Side;
        if (slab == first)
        {
          m_Volume.Load(context, slab, withRelief, m_Blocks[m_Side]);
        }
      }
      if (slab + 1 < end)
      {
        loading.Start(
          [=, &next = m_Blocks[1 - m_Side]](Context & beside) { m_Volume.Load(beside, slab + 1, withRelief, next); });
      }
      else if (slab + 1 < m_Slabs.Count())
      {
        m_Volume.WillLoad(slab + 1, withRelief);
      }
      if (fresh)
      {
        const Terrain terrain = TerrainOf(slab);
        const Flow flow{ static_cast<Code *>(m_Blocks[m_Side].codes.Data()), terrain.shape, m_Options.fullyConnected };
        m_SlabMinima =
          operations.Descend(flow, m_Options, { terrain.markers, m_Volume.MarkerValues(), /* halos */ true }, Ids());
        Trim(context);
      }
      body(slab);
    }
    context.Synchronize();
  }

  /** The basin of each id of a slab or, unless `labels` is empty, that basin's label. */
  void
  MakeTable(Context & context, int64_t slab, const std::vector<uint64_t> & labels)
  {
    const uint64_t count = m_Seams->IdCount(slab);
    Block          host(HostPlace, count * sizeof(uint64_t));
    auto *         table = static_cast<uint64_t *>(host.Data());
    m_Seams->FillTable(slab, table);
    if (!labels.empty())
    {
      std::transform(table, table + count, table, [&](uint64_t basin) { return labels[basin]; });
    }
    if (context.OnDevice())
    {
      m_Table = Block(context.GetPlace(), count * sizeof(uint64_t));
      context.CopyIn(m_Table.Data(), table, count * sizeof(uint64_t));
      return;
    }
    m_Table = std::move(host);
  }

  void
  CloseSeams(Context & context, double progressEnd)
  {
    Seams::Faces faces;
    AsyncTask    joining(context);
    ForEachSlab(context, *Operations::For(context), 0, m_Slabs.Count(), false, progressEnd, [&](int64_t slab) {
      joining.Finish();
      faces = Seams::Faces::Of(
        context, Ids(), static_cast<const Code *>(m_Blocks[m_Side].codes.Data()), m_Slabs.WithHalos(slab));
      joining.Start([&, minima = m_SlabMinima](Context &) { m_Seams->Add(minima, std::move(faces)); });
    });
    joining.Finish();
    m_Minima = m_Seams->Finish(context);
  }

  void
  BuildGraph(Context & context, uint64_t bytes, double progressEnd)
  {
    BasinGraph & graph = m_Graph.emplace(m_Minima, m_Volume.MarkerValues(), m_Job.relief, bytes);
    const auto   operations = Operations::For(context);
    ForEachSlab(context, *operations, 0, m_Slabs.Count(), true, progressEnd, [&](int64_t slab) {
      const Terrain terrain = TerrainOf(slab);
      MakeTable(context, slab, {});
      operations->LookUp(Ids(), terrain.shape.Count(), Table(), Ids());
      context.Synchronize();
      m_Table = {};
      Trim(context);
      operations->AddToGraph(terrain, 1, terrain.shape.nz - 1, graph);
    });
    operations->FinishGraph(graph);
  }

  WatershedJob     m_Job;
  WatershedOptions m_Options;
  Slabs            m_Slabs;

  StoredVolume              m_Volume;
  int64_t                   m_PlateauVisits = 0;
  std::unique_ptr<Seams>    m_Seams;
  uint64_t                  m_Minima = 0;
  std::optional<BasinGraph> m_Graph;
  std::optional<Labelling>  m_Labelling;
  BasinLabels               m_Labels; ///< Without a graph it has no entries, and basins are their own labels.

  std::array<SlabBlocks, 2> m_Blocks;
  int                       m_Side = 0;
  Block                     m_Ids;
  Block                     m_Table;
  uint64_t                  m_SlabMinima = 0;
  int64_t                   m_Current = -1; ///< The slab whose ids and table of labels are in place.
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
StreamedBasins::Choose(const Labelling & labelling)
{
  return m_Implementation->Choose(labelling);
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
