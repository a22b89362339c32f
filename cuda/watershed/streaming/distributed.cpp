// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/distributed.h"

#include "cudaseg/runtime/transfer.h"
#include "primitives/label_range.h"
#include "runtime/message.h"
#include "watershed/markers/marker_labels.h"
#include "watershed/plateaus/plateaus.h"
#include "watershed/streaming/winding_plateaus.h"

namespace cudaseg::watershed
{
namespace
{
Shape
CheckedShape(const Division & division, int64_t slab)
{
  const Slabs slabs = division.GetSlabs();
  if (slabs.shape.Count() == 0 || slabs.depth < 1 || slab < 0 || slab >= slabs.Count() ||
      slabs.WithHalos(0).Count() > std::numeric_limits<int32_t>::max())
  {
    throw Error(ErrorKind::InvalidInput,
                "a slab must lie in the volume, and have from 1 to 2^31 voxels with its halos");
  }
  return slabs.WithHalos(slab);
}
} // namespace

WorkerSlab::WorkerSlab(Context &          context,
                       const Division &   division,
                       int64_t            slab,
                       const SlabSource & source,
                       SeamDistances &    distances,
                       const uint8_t *    secondRound)
  : m_Context(context)
  , m_Division(division)
  , m_Shape(CheckedShape(division, slab))
  , m_Operations(Operations::For(context))
  , m_Codes(context, m_Shape.Count() + CodePadding)
  , m_Ids(context, m_Shape.Count())
  , m_Relief(context, division.job.KeepsRelief() ? m_Shape.Count() * division.job.relief.bytes : 0)
  , m_Markers(context, division.job.hasMarkers ? m_Shape.Count() * division.job.labels.bytes : 0)
  , m_Marks(context, division.job.isFlooded ? m_Shape.Count() : 0)
  , m_Kind(!division.job.isFlooded ? Marks::None : (secondRound != nullptr ? Marks::Delays : Marks::Distances))
{
  const Slabs   slabs = division.GetSlabs();
  const int64_t slice = m_Shape.Slice();
  const int64_t halo = slabs.First(slab) - 1;
  const int64_t from = std::max<int64_t>(slabs.First(slab) - Margin, 0);
  const Shape   part{ m_Shape.nx, m_Shape.ny, std::min(slabs.End(slab) + Margin, slabs.shape.nz) - from };
  {
    const WatershedInput input = source.read(from, from + part.nz);
    division.job.RequireTypesOf(input);
    const Buffer<Code> codes(context, part.Count() + CodePadding);
    Problem            problem = MakeProblem(input, codes.Data(), division.job.shape, division.options);
    problem.shape = part;
    m_Operations->StartFlow(problem,
                            { division.job.isFlooded ? input.markers.Data() : nullptr, division.job.labels },
                            { codes.Data(), part, division.options.fullyConnected });

    const auto keep = [&](ConstPixels pixels, const auto & buffer, int outside) {
      const int64_t first = std::max<int64_t>(halo, 0);
      const int64_t end = std::min(halo + m_Shape.nz, slabs.shape.nz);
      if (buffer.Count() > 0)
      {
        context.Fill(buffer.Data(), outside, buffer.Bytes());
        context.Copy(buffer.Data() + (first - halo) * slice * pixels.Type().bytes,
                     (pixels + (first - from) * slice).Data(),
                     (end - first) * slice * pixels.Type().bytes);
      }
    };
    if (m_Kind == Marks::Delays)
    {
      const Buffer<uint8_t> delays(context, part.Count());
      m_Operations->DelayExits(input.relief,
                               { codes.Data(), part, division.options.fullyConnected, m_Kind, delays.Data() },
                               secondRound,
                               std::max<int64_t>(halo, 0) - from,
                               std::min(halo + m_Shape.nz, slabs.shape.nz) - from);
      keep(delays.Data(), m_Marks, 0);
    }
    else if (m_Kind == Marks::Distances)
    {
      m_Marks.Zero();
    }
    keep(codes.Data(), m_Codes, Masked);
    keep(input.relief, m_Relief, 0);
    keep(input.markers, m_Markers, 0);
  }
  if (source.release)
  {
    source.release();
  }

  const Flow    flow{ m_Codes.Data(), m_Shape, division.options.fullyConnected, m_Kind, m_Marks.Data() };
  FaceDistances faces{ slabs.SeamSlices(slab), std::move(distances) };
  for (int64_t & z : faces.slices)
  {
    z = z < 0 ? z : z - halo;
  }
  m_Operations->SplitPlateausAgain(flow, faces);
  distances = std::move(faces.entries);
  for (std::vector<uint64_t> & entries : distances)
  {
    std::sort(entries.begin(), entries.end());
  }

  context.Fill(flow.codes, Stay, slice);
  context.Fill(flow.codes + m_Shape.Count() - slice, Stay, slice + CodePadding);
  m_Minima = m_Operations->Descend(
    flow, division.options, { GetTerrain().markers, division.markerValues, /* halos */ true }, m_Ids.Data());
}

Terrain
WorkerSlab::GetTerrain() const
{
  return { { m_Relief.Data(), m_Division.job.relief },
           { m_Markers.Data(), m_Division.job.labels },
           m_Ids.Data(),
           m_Shape,
           m_Division.options.fullyConnected };
}

void
WorkerSlab::RequireTable(const std::vector<uint64_t> & table) const
{
  if (table.size() != 1 + m_Minima + m_Division.markerValues.size() + 2 * m_Shape.Slice())
  {
    throw Error(ErrorKind::InvalidInput,
                "a slab has other basins than before; the inputs must not change during a run");
  }
}

Seams::Faces
WorkerSlab::Faces() const
{
  return Seams::Faces::Of(m_Context, m_Ids.Data(), m_Codes.Data(), m_Shape);
}

std::vector<uint8_t>
WorkerSlab::Codes() const
{
  const size_t         own = m_Shape.Count() - 2 * m_Shape.Slice();
  std::vector<uint8_t> codes(m_Kind == Marks::Delays ? 2 * own : own);
  m_Context.CopyOut(codes.data(), m_Codes.Data() + m_Shape.Slice(), own);
  if (m_Kind == Marks::Delays)
  {
    m_Context.CopyOut(codes.data() + own, m_Marks.Data() + m_Shape.Slice(), own);
  }
  return codes;
}

SlabGraph
WorkerSlab::BuildGraph(std::vector<uint64_t> basins)
{
  RequireTable(basins);
  std::vector<uint64_t> present = ReplaceByRanks(basins.data(), basins.size());
  m_Operations->LookUp(m_Ids.Data(), m_Ids.Count(), Buffer<uint64_t>(m_Context, basins).Data(), m_Ids.Data());
  return SlabGraph::Build(m_Context, GetTerrain(), std::move(present), 4 * m_Shape.Count());
}

std::vector<uint8_t>
WorkerSlab::Flood(const std::vector<uint64_t> & levels) const
{
  RequireTable(levels);
  std::vector<uint8_t>  flooded((m_Shape.Count() - 2 * m_Shape.Slice()) * m_Division.job.relief.bytes);
  const Buffer<uint8_t> copy(m_Context, m_Context.OnDevice() ? static_cast<int64_t>(flooded.size()) : 0);
  m_Operations->Raise(
    GetTerrain(), 1, m_Shape.nz - 1, { m_Context, levels }, m_Context.OnDevice() ? copy.Data() : flooded.data());
  if (m_Context.OnDevice())
  {
    Download(m_Context, flooded.data(), copy.Data(), copy.Bytes());
  }
  return flooded;
}

std::vector<uint8_t>
WorkerSlab::Distances() const
{
  Require(m_Division.job.isFlooded, "distances are kept only for a flooded relief");
  std::vector<uint8_t> marks(m_Shape.Count() - 2 * m_Shape.Slice());
  m_Context.CopyOut(marks.data(), m_Marks.Data() + m_Shape.Slice(), marks.size());
  return marks;
}

void
WorkerSlab::Paint(const std::vector<uint64_t> & table, Pixels labels) const
{
  RequireTable(table);
  const Buffer<uint64_t> lookup(m_Context, table);
  const int64_t          slice = m_Shape.Slice();
  m_Operations->LookUp(m_Ids.Data() + slice, m_Shape.Count() - 2 * slice, lookup.Data(), labels);
  if (m_Division.job.drawsLines)
  {
    m_Operations->DrawLines(GetTerrain(), lookup.Data(), 1, m_Shape.nz - 1, labels);
  }
}

WindingPlateaus::WindingPlateaus(const Division & division, const std::string & scratchDirectory)
  : m_Slabs(division.GetSlabs())
  , m_IsFullyConnected(division.options.fullyConnected)
  , m_ScratchDirectory(scratchDirectory)
  , m_Codes(scratchDirectory, m_Slabs.shape.Slice())
  , m_Delays(scratchDirectory, m_Slabs.shape.Slice())
{}

void
WindingPlateaus::AddCodes(int64_t slab, const std::vector<uint8_t> & codes)
{
  Context      host({ Backend::Cpu, /* threads */ 1 });
  const size_t own = (m_Slabs.End(slab) - m_Slabs.First(slab)) * m_Slabs.shape.Slice();
  m_HasDelays = codes.size() == 2 * own;
  Require(m_HasDelays || codes.size() == own, "the codes have another size than the slab");
  m_Codes.Put(host, m_Slabs.First(slab), m_Slabs.End(slab), codes.data());
  if (m_HasDelays)
  {
    m_Delays.Put(host, m_Slabs.First(slab), m_Slabs.End(slab), codes.data() + own);
  }
}

std::map<int64_t, std::vector<uint64_t>>
WindingPlateaus::Search(const std::vector<uint64_t> & voxels) const
{
  Context    host({ Backend::Cpu, /* threads */ 1 });
  VoxelQueue seeds(m_ScratchDirectory, /* pieceLength */ 65536);
  for (const uint64_t voxel : voxels)
  {
    seeds.Push(static_cast<int64_t>(voxel));
  }
  const int64_t                            slice = m_Slabs.shape.Slice();
  std::map<int64_t, std::vector<uint64_t>> distances;
  SplitWindingPlateaus(
    host,
    m_Slabs.shape,
    { m_Codes, m_IsFullyConnected, m_HasDelays ? Marks::Delays : Marks::None, m_HasDelays ? &m_Delays : nullptr },
    seeds,
    2 * m_Slabs.WithHalos(0).Count(),
    m_ScratchDirectory,
    [&](int64_t voxel, uint64_t way) {
      if (const int64_t z = voxel / slice;
          z == m_Slabs.First(z / m_Slabs.depth) || z + 1 == m_Slabs.End(z / m_Slabs.depth))
      {
        distances[z].push_back(way * slice + voxel % slice);
      }
    });
  return distances;
}

SlabJoiner::SlabJoiner(Division division, const std::string & scratchDirectory)
  : m_Division(std::move(division))
  , m_Seams(m_Division.GetSlabs(),
            m_Division.options.fullyConnected,
            m_Division.markerValues.size(),
            m_Division.job.KeepsRelief(),
            scratchDirectory)
  , m_ScratchDirectory(scratchDirectory)
{}

void
SlabJoiner::AddFaces(uint64_t minima, Seams::Faces faces)
{
  m_Seams.Add(minima, std::move(faces));
  if (++m_Added == m_Division.GetSlabs().Count())
  {
    Context context({ Backend::Cpu, /* threads */ 1 });
    m_Minima = m_Seams.Finish(context);
    if (m_Division.job.NeedsGraph())
    {
      m_Merger =
        std::make_unique<SlabMerger>(m_Division.GetSlabs(), m_Minima, m_Division.job.relief, m_ScratchDirectory);
    }
  }
}

std::vector<uint64_t>
SlabJoiner::Basins(int64_t slab) const
{
  std::vector<uint64_t> table(m_Seams.IdCount(slab));
  m_Seams.FillTable(slab, table.data());
  return table;
}

void
SlabJoiner::AddGraph(int64_t slab, const SlabGraph & part)
{
  if (!m_Merger)
  {
    throw Error(ErrorKind::InvalidInput,
                "there is a graph only for merging or markers, once every slab's faces are added");
  }
  m_Merger->Add(slab, part);
}

void
SlabJoiner::Choose(const Labelling & labelling)
{
  Context context({ Backend::Cpu, /* threads */ 1 });
  if (m_Merger && m_Division.job.hasMarkers)
  {
    m_Merger->FindWaterLevels(context);
  }
  else if (m_Merger)
  {
    RequireLabelsFit(
      m_Merger->Merge(context, labelling, AvailableHostMemory()).count, m_Division.job.labels, "regions");
  }
  else if (!m_Division.job.hasMarkers)
  {
    RequireLabelsFit(m_Minima, m_Division.job.labels, "basins");
  }
}

std::vector<uint64_t>
SlabJoiner::Values(int64_t slab) const
{
  std::vector<uint64_t> table = Basins(slab);
  if (m_Merger)
  {
    m_Merger->LookUp(slab, table.data(), table.size());
  }
  else if (m_Division.job.hasMarkers)
  {
    std::transform(table.begin(), table.end(), table.begin(), MarkerLabels{ m_Minima, m_Division.markerValues });
  }
  return table;
}
} // namespace cudaseg::watershed
