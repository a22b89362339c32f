// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/tiled_codes.h"

#include <algorithm>
#include <utility>

namespace cudaseg::watershed
{
namespace
{
/** The least number of bits that counts a side, up to `most`. */
int64_t
BitsFor(int64_t side, int64_t most)
{
  int64_t bits = 0;
  while (bits < most && int64_t{ 1 } << bits < side)
  {
    ++bits;
  }
  return bits;
}
} // namespace

TiledCodes::TiledCodes(Context &           host,
                       const Shape &       shape,
                       const SliceStore &  codes,
                       size_t              bytes,
                       const std::string & directory)
  : m_Host(host)
  , m_Shape(shape)
  , m_Slices(codes)
  , m_File(directory)
{
  m_Bits.y = BitsFor(shape.ny, TileBits / 3);
  m_Bits.x = BitsFor(shape.nx, (TileBits - m_Bits.y) / 2);
  m_Bits.z = TileBits - m_Bits.x - m_Bits.y;
  m_Side = { int64_t{ 1 } << m_Bits.x, int64_t{ 1 } << m_Bits.y, int64_t{ 1 } << m_Bits.z };
  m_Grid = { DivideUp(shape.nx, m_Side.nx), DivideUp(shape.ny, m_Side.ny), DivideUp(shape.nz, m_Side.nz) };
  m_IsTiled.resize(m_Grid.nz);
  m_SlotOfTile.resize(m_Grid.Count(), NoSlot);
  constexpr size_t TilesAtACorner = 8;
  m_Slots.resize(std::min<size_t>(std::max(bytes / sizeof(Slot), TilesAtACorner), m_Grid.Count()),
                 Slot{ {}, -1, false, false });
}

void
TiledCodes::CopyLayer(int64_t layer, bool toTiles)
{
  const int64_t     first = layer * m_Side.nz;
  const Shape       part{ m_Shape.nx, m_Shape.ny, std::min(m_Side.nz, m_Shape.nz - first) };
  std::vector<Code> slices(part.Count());
  if (toTiles)
  {
    m_Slices.Get(m_Host, first, first + part.nz, slices.data());
  }
  Tile tile{};
  for (int64_t index = 0; index < m_Grid.Slice(); ++index)
  {
    const uint64_t offset = (layer * m_Grid.Slice() + index) * sizeof tile;
    const int64_t  left = index % m_Grid.nx * m_Side.nx;
    const int64_t  top = index / m_Grid.nx * m_Side.ny;
    const int64_t  width = std::min(m_Side.nx, part.nx - left);
    if (!toTiles)
    {
      m_File.Read(offset, tile.data(), sizeof tile);
    }
    for (int64_t z = 0; z < part.nz; ++z)
    {
      for (int64_t y = top; y < std::min(top + m_Side.ny, part.ny); ++y)
      {
        Code * inSlices = slices.data() + IndexOf(part, { left, y, z });
        Code * inTile = tile.data() + Within({ left, y, z });
        std::copy_n(toTiles ? inSlices : inTile, width, toTiles ? inTile : inSlices);
      }
    }
    if (toTiles)
    {
      m_File.Write(offset, tile.data(), sizeof tile);
    }
  }
  if (!toTiles)
  {
    m_Slices.Put(m_Host, first, first + part.nz, slices.data());
  }
}

void
TiledCodes::Evict(Slot & slot)
{
  if (std::exchange(slot.isChanged, false))
  {
    m_File.Write(slot.tile * sizeof slot.codes, slot.codes.data(), sizeof slot.codes);
  }
  if (slot.tile >= 0)
  {
    m_SlotOfTile[std::exchange(slot.tile, -1)] = NoSlot;
  }
}

uint32_t
TiledCodes::Load(int64_t tile)
{
  if (const int64_t layer = tile / m_Grid.Slice(); !m_IsTiled[layer])
  {
    CopyLayer(layer, /* toTiles */ true);
    m_IsTiled[layer] = true;
  }
  while (std::exchange(m_Slots[m_Hand].isRecent, false))
  {
    m_Hand = (m_Hand + 1) % m_Slots.size();
  }
  Slot & slot = m_Slots[m_Hand];
  Evict(slot);
  m_File.Read(tile * sizeof slot.codes, slot.codes.data(), sizeof slot.codes);
  slot.tile = tile;
  return m_SlotOfTile[tile] = static_cast<uint32_t>(std::exchange(m_Hand, (m_Hand + 1) % m_Slots.size()));
}

void
TiledCodes::Store()
{
  for (Slot & slot : m_Slots)
  {
    Evict(slot);
  }
  for (int64_t layer = 0; layer < m_Grid.nz; ++layer, m_Host.Tick())
  {
    if (m_IsTiled[layer])
    {
      CopyLayer(layer, /* toTiles */ false);
    }
  }
}
} // namespace cudaseg::watershed
