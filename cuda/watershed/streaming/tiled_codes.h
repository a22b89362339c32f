// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "runtime/scratch_stores.h"
#include "watershed/descent/flow.h"

#include <array>

namespace cudaseg::watershed
{
/** Stored codes for a search that wanders freely. They are copied into small tiles in scratch, and the tiles that were
 * last used stay in memory. A step in any direction then seldom needs the disk. */
class TiledCodes
{
public:
  /** The context is on the host. The tiles in memory take about `bytes`. */
  TiledCodes(Context &           host,
             const Shape &       shape,
             const SliceStore &  codes,
             size_t              bytes,
             const std::string & directory);

  Code
  Get(const Voxel & at)
  {
    return SlotFor(at).codes[Within(at)];
  }

  void
  Set(const Voxel & at, Code code)
  {
    Slot & slot = SlotFor(at);
    slot.codes[Within(at)] = code;
    slot.isChanged = true;
  }

  /** Writes the changes back to the slices. */
  void
  Store();

private:
  static constexpr int      TileBits = 12;
  static constexpr uint32_t NoSlot = ~0U;
  using Tile = std::array<Code, size_t{ 1 } << TileBits>;

  struct Slot
  {
    Tile    codes;
    int64_t tile;
    bool    isChanged;
    bool    isRecent;
  };

  int64_t
  Within(const Voxel & at) const
  {
    return ((at.z & (m_Side.nz - 1)) << m_Bits.y | (at.y & (m_Side.ny - 1))) << m_Bits.x | (at.x & (m_Side.nx - 1));
  }

  Slot &
  SlotFor(const Voxel & at)
  {
    const int64_t tile = IndexOf(m_Grid, { at.x >> m_Bits.x, at.y >> m_Bits.y, at.z >> m_Bits.z });
    Slot &        slot = m_Slots[m_SlotOfTile[tile] != NoSlot ? m_SlotOfTile[tile] : Load(tile)];
    slot.isRecent = true;
    return slot;
  }

  uint32_t
  Load(int64_t tile);
  void
  Evict(Slot & slot);
  /** Copies one layer of tiles from the slices, or back to them. */
  void
  CopyLayer(int64_t layer, bool toTiles);

  Context &             m_Host;
  Shape                 m_Shape;
  const SliceStore &    m_Slices;
  Voxel                 m_Bits; ///< The logarithms of a tile's sides.
  Shape                 m_Side;
  Shape                 m_Grid; ///< In tiles.
  ScratchFile           m_File;
  std::vector<bool>     m_IsTiled; ///< For each layer.
  std::vector<uint32_t> m_SlotOfTile;
  std::vector<Slot>     m_Slots;
  size_t                m_Hand = 0; ///< The next slot to consider for eviction.
};
} // namespace cudaseg::watershed
