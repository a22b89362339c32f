// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "watershed/operations.h"
#include "watershed/streaming/streamed.h"
#include "watershed/streaming/seams.h"
#include "watershed/streaming/slab_merger.h"

#include <map>

/** The stages of StreamedBasins for slabs that are on different machines. A WorkerSlab depends only on the inputs and
 * on small tables, so it can be made again anywhere. One SlabJoiner holds what the slabs share.
 *
 * Markers take three rounds. The first ends with WorkerSlab::Flood. The second has a flooded job and that relief, and
 * ends with WorkerSlab::Distances. The third has those too, for the delays of markers/exit_delays.h. */
namespace cudaseg::watershed
{
/** How a volume is divided into slabs, and what every worker must know about it. */
struct Division
{
  WatershedJob          job;
  WatershedOptions      options;
  int64_t               depth = 1;
  std::vector<uint64_t> markerValues; ///< For a flooded job, those of the whole volume: sorted, distinct and without 0.

  Slabs
  GetSlabs() const
  {
    return { Squeezed(job.shape), depth };
  }
};

/** The known plateau distances in each of Slabs::SeamSlices, as FaceLog's entries, sorted. */
using SeamDistances = std::array<std::vector<uint64_t>, 4>;

class WorkerSlab
{
public:
  /** Distance 1 in a halo needs the directions of the next slice, and they need the relief of the one after. */
  static constexpr int64_t Margin = 3;

  /** Reads the slab once, with Margin slices on each side, and follows its paths. It lowers `distances` where it finds
   * a shorter way. Its results are final once no slab lowers any. It must not outlive the context. In the third
   * round for markers, `secondRound` has the second's distances, with the margins, in the context's memory. */
  WorkerSlab(Context &          context,
             const Division &   division,
             int64_t            slab,
             const SlabSource & source,
             SeamDistances &    distances,
             const uint8_t *    secondRound = nullptr);

  uint64_t
  Minima() const
  {
    return m_Minima;
  }

  Seams::Faces
  Faces() const;

  /** The slab's codes on the host and, in the third round for markers, its delays after them. */
  std::vector<uint8_t>
  Codes() const;

  /** Builds the slab's part of the graph, given SlabJoiner::Basins. The slab cannot be used afterwards. */
  SlabGraph
  BuildGraph(std::vector<uint64_t> basins);

  /** The slab's flooded relief on the host, given the water levels from SlabJoiner::Values. */
  std::vector<uint8_t>
  Flood(const std::vector<uint64_t> & levels) const;

  /** After the second round for markers, the slab's marks of distance, on the host. */
  std::vector<uint8_t>
  Distances() const;

  /** Writes the slab's labels to the context's memory, given SlabJoiner::Values. */
  void
  Paint(const std::vector<uint64_t> & table, Pixels labels) const;

private:
  Terrain
  GetTerrain() const;
  void
  RequireTable(const std::vector<uint64_t> & table) const;

  Context &                   m_Context;
  const Division &            m_Division;
  Shape                       m_Shape; ///< With the halos.
  std::unique_ptr<Operations> m_Operations;
  Buffer<Code>                m_Codes;
  Buffer<uint32_t>            m_Ids;
  Buffer<char>                m_Relief;
  Buffer<char>                m_Markers;
  Buffer<uint8_t>             m_Marks;
  Marks                       m_Kind;
  uint64_t                    m_Minima = 0;
};

/** Rounds of WorkerSlabs follow a winding plateau for only one turn each. This class takes the codes of all the slabs
 * into scratch, and finds the true distances on such plateaus at once. */
class WindingPlateaus
{
public:
  WindingPlateaus(const Division & division, const std::string & scratchDirectory);

  /** Takes WorkerSlab::Codes. Call this for each slab, in any order. */
  void
  AddCodes(int64_t slab, const std::vector<uint8_t> & codes);

  /** Searches the plateaus of these voxels, which are beyond distance 1. Returns the distances on them in each slice
   * that is beside a seam. */
  std::map<int64_t, std::vector<uint64_t>>
  Search(const std::vector<uint64_t> & voxels) const;

private:
  Slabs       m_Slabs;
  bool        m_IsFullyConnected;
  std::string m_ScratchDirectory;
  SliceStore  m_Codes;
  SliceStore  m_Delays;
  bool        m_HasDelays = false;
};

/** Joins the results of the slabs. Call its functions in the order below. Only merging and markers need AddGraph. */
class SlabJoiner
{
public:
  SlabJoiner(Division division, const std::string & scratchDirectory);

  /** Call this for each slab, in rising order. */
  void
  AddFaces(uint64_t minima, Seams::Faces faces);

  std::vector<uint64_t>
  Basins(int64_t slab) const;

  /** Call this for each slab, in any order. */
  void
  AddGraph(int64_t slab, const SlabGraph & part);

  void
  Choose(const Labelling & labelling);

  /** The label of each of a slab's ids or, in the first round for markers, its water level. */
  std::vector<uint64_t>
  Values(int64_t slab) const;

private:
  Division                    m_Division;
  Seams                       m_Seams;
  int64_t                     m_Added = 0;
  uint64_t                    m_Minima = 0;
  std::string                 m_ScratchDirectory;
  std::unique_ptr<SlabMerger> m_Merger;
};
} // namespace cudaseg::watershed
