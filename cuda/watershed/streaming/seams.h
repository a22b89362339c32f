// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/descent/flow.h"
#include "watershed/streaming/slabs.h"
#include "runtime/scratch_stores.h"

#include <optional>

/** The third stage of the streamed watershed joins the basins of the slabs across the seams between them.
 * docs/internals/proofs.md shows why that gives the basins of the whole volume. */
namespace cudaseg::watershed
{
/** Turns the ids that Operations::Descend gives within each slab into the numbers of the volume's basins.
 *
 * A slab's ports are the ids that occur in its first or last slice. Across a seam, two ports are in one basin if a
 * voxel of one steps to the other, or if they are parts of one flat minimum. A sweep upwards unites them seam by seam,
 * and a sweep downwards carries back what the later slabs add. So however often a valley returns to a slab, two sweeps
 * over the ports settle it, and no table in memory is larger than two slices. */
class Seams
{
public:
  /** A slab's first and last slice, one after the other. */
  struct Faces
  {
    std::vector<uint32_t> ids;
    std::vector<Code>     codes;

    /** Copies the faces out of a slab with its halos, which is in a context's memory. */
    static Faces
    Of(Context & context, const uint32_t * ids, const Code * codes, const Shape & shape);
  };

  /** With `wholeHalos`, FillTable is right for every id of the halos, and not just for those in which a path ends. */
  Seams(const Slabs &       slabs,
        bool                fullyConnected,
        uint64_t            markers,
        bool                wholeHalos,
        const std::string & scratchDirectory);

  /** Call this for each slab, in rising order. */
  void
  Add(uint64_t minima, Faces faces);

  /** Settles all the ports, after the last Add. Returns the number of minima in the volume. */
  uint64_t
  Finish(Context & context);

  /** The basin of each of a slab's ids. Minima are numbered in raster order, and the marker values follow them. */
  void
  FillTable(int64_t slab, uint64_t * table) const;

  uint64_t
  IdCount(int64_t slab) const;

private:
  /** The ports of one slab, as sets whose roots have the least End of their members. */
  struct Ports
  {
    std::vector<uint32_t> parents;
    std::vector<uint64_t> ends;
    Faces                 faces; ///< It has ports in place of ids. For the slab below, it has only the last slice.
  };

  Ports
  FindPorts(uint64_t minima, Faces faces);
  void
  Cross(Ports & above);
  void
  StoreBelow(int64_t slab);
  void
  SweepDown(Context & context);
  void
  NumberPorts(int64_t slab);

  Slabs    m_Slabs;
  bool     m_FullyConnected;
  uint64_t m_Markers;

  std::vector<uint64_t> m_Minima;       ///< The number of minima in each slab.
  std::vector<uint64_t> m_BasinsBefore; ///< The number of basins before each slab, and then the total.
  Ports                 m_Below;

  ListStore<uint32_t> m_PortIds;
  /** First an End or a link upwards, then the least End, at last the basin. */
  ListStore<uint64_t>                m_PortEnds;
  ListStore<uint32_t>                m_Continued; ///< The ids of minima that began earlier, sorted.
  std::optional<ListStore<uint32_t>> m_FacePorts; ///< Two lists for each slab.
};
} // namespace cudaseg::watershed
