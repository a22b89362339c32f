// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/streaming/seams.h"
#include "watershed/streaming/stored_volume.h"

namespace cudaseg::watershed
{
/** The basins of a streamed volume. They are never stored: each visit to a slab follows its paths again, and the seams
 * say which of the volume's basins the slab's own ids are. */
class SlabBasins
{
public:
  /** Reads the source once, splits the plateaus and closes the seams. Progress runs to `progressEnd`. A flooded job
   * also needs its relief in a store. */
  SlabBasins(Context &                context,
             const SlabSource &       source,
             const WatershedJob &     job,
             const WatershedOptions & options,
             const SlabPlan &         plan,
             const std::string &      scratchDirectory,
             double                   progressEnd,
             const SliceStore *       flooded = nullptr);

  /** Cuts the volume into slabs of another depth. */
  void
  CloseSeams(Context & context, int64_t depth, double progressEnd);

  const Slabs &
  GetSlabs() const
  {
    return m_Slabs;
  }
  const StoredVolume &
  Volume() const
  {
    return m_Volume;
  }
  /** In the whole volume. The basins of any marker values have the numbers after them. */
  uint64_t
  Minima() const
  {
    return m_Minima;
  }
  int64_t
  PlateauVisits() const
  {
    return m_PlateauVisits;
  }

  /** The basin of each of a slab's ids, as uint64 on the host. */
  Block
  Table(int64_t slab) const;
  size_t
  IdCount(int64_t slab) const
  {
    return m_Seams->IdCount(slab);
  }

  /** A slab with its halos, in the context's memory. Its relief is there only if that was asked for. */
  struct Visit
  {
    int64_t    slab;
    Terrain    terrain;
    uint32_t * ids;
    bool       isRepeat; ///< The visit before was to the same slab, and left its ids unchanged.
  };

  /** Calls `body` for the slabs `first` .. `end` - 1, while the next is loaded. It returns whether it has left the ids
   * unchanged, so that another visit to the last slab need not find them again. */
  void
  ForEachSlab(Context &                                  context,
              Operations &                               operations,
              std::pair<int64_t, int64_t>                range,
              bool                                       withRelief,
              double                                     progressEnd,
              const std::function<bool(const Visit &)> & body);

  /** Frees the memory of the last slab. */
  void
  Free(const Context & context);

private:
  /** Operations::DelayExits for the stored codes of all the slabs. */
  void
  DelayExits(Context &          context,
             const SliceStore & relief,
             const SliceStore & distances,
             const SliceStore & delays) const;

  WatershedJob     m_Job;
  WatershedOptions m_Options;
  std::string      m_ScratchDirectory;
  Slabs            m_Slabs;

  StoredVolume           m_Volume;
  int64_t                m_PlateauVisits = 0;
  std::unique_ptr<Seams> m_Seams;
  uint64_t               m_Minima = 0;

  std::array<SlabBlocks, 2> m_Blocks;
  int                       m_Side = 0;
  Block                     m_Ids;
  uint64_t                  m_SlabMinima = 0;
  int64_t                   m_Current = -1; ///< The slab whose ids are in place.
};
} // namespace cudaseg::watershed
