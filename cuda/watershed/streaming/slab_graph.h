// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/operations.h"
#include "runtime/scratch_stores.h"
#include "watershed/streaming/slabs.h"

/** A streamed watershed never holds the whole graph of its basins. Each slab has its own part, in scratch. */
namespace cudaseg::watershed
{
struct SlabGraph
{
  /** The most memory that building a part, or one step of merging, takes for each of the slab's basins. */
  static constexpr uint64_t BytesPerBasin = 160;

  std::vector<uint64_t> basins; ///< Those of the slab and its halos, by their rising numbers in the volume, from 0.
  /** Of the slab's own voxels in each basin. With markers there is only the floor of the marked voxels. */
  std::vector<BasinMeasures> measures;
  std::vector<Pass>          forest; ///< Between positions in `basins`, lowest first.

  /** `terrain.ids` are positions in `basins`. Those keep the order of the basins, and so of passes of equal height,
   * which makes the slabs' forests contain the volume's. The graph may take `bytes` while it is built. */
  static SlabGraph
  Build(Context & context, const Terrain & terrain, std::vector<uint64_t> basins, uint64_t bytes);
};

class SlabGraphStore
{
public:
  SlabGraphStore(const Slabs & slabs, const std::string & scratchDirectory);

  void
  Put(int64_t slab, const SlabGraph & part);
  SlabGraph
  Get(int64_t slab) const;

  /** Beyond the last slab there are none. */
  std::vector<uint64_t>
  Basins(int64_t slab) const;

  int64_t
  Count() const
  {
    return m_Count;
  }
  /** An upper bound for the basins of one slab. */
  int64_t
  MostBasins() const
  {
    return m_MostBasins;
  }
  /** The number of passes in all the parts. */
  uint64_t
  Passes() const;

private:
  int64_t                  m_Count;
  int64_t                  m_MostBasins;
  ListStore<uint64_t>      m_Basins;
  ListStore<BasinMeasures> m_Measures;
  ListStore<Pass>          m_Forests;
};
} // namespace cudaseg::watershed
