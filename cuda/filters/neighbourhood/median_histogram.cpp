// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/median_histogram.h"

#include "filters/neighbourhood/geometry.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cudaseg::neighbourhood
{
namespace
{
/** The search for the median skips this many bins at a time. */
constexpr uint32_t BinsPerStep = 32;

/** The ranks in a box, and a bin near their median with the count below it. */
class Histogram
{
public:
  Histogram(uint32_t * bins, int64_t voxels)
    : m_Bins(bins)
    , m_Half(static_cast<uint32_t>(voxels / 2))
  {}

  /** Before the first search. */
  void
  Insert(uint32_t rank)
  {
    ++m_Bins[rank];
  }

  void
  Exchange(const uint32_t * leaving, const uint32_t * entering, const std::vector<uint32_t> & face)
  {
    // On a flat background every update would wait for the one before, and none is needed.
    const uint32_t * offset = face.data();
    const uint32_t * end = offset + face.size();
    while (offset != end && leaving[*offset] == entering[*offset])
    {
      ++offset;
    }
    const uint32_t bin = m_Bin;
    uint32_t       below = m_Below;
    for (; offset != end; ++offset)
    {
      const uint32_t out = leaving[*offset];
      const uint32_t in = entering[*offset];
      --m_Bins[out];
      ++m_Bins[in];
      below += static_cast<uint32_t>(in < bin) - static_cast<uint32_t>(out < bin);
    }
    m_Below = below;
  }

  uint32_t
  Median()
  {
    uint32_t bin = m_Bin;
    uint32_t below = m_Below;
    while (below > m_Half)
    {
      bin -= BinsPerStep;
      below -= Count<BinsPerStep>(bin);
    }
    for (uint32_t count = Count<BinsPerStep>(bin); below + count <= m_Half; count = Count<BinsPerStep>(bin))
    {
      below += count;
      bin += BinsPerStep;
    }
    m_Bin = bin;
    m_Below = below;
    return Bisect<BinsPerStep / 2>(bin, below);
  }

private:
  template <uint32_t VBins>
  uint32_t
  Count(uint32_t first) const
  {
    return std::accumulate(m_Bins + first, m_Bins + first + VBins, 0U);
  }

  /** Without branches, which could not be predicted. */
  template <uint32_t VBins>
  uint32_t
  Bisect(uint32_t bin, uint32_t below) const
  {
    if constexpr (VBins == 0)
    {
      return bin;
    }
    else
    {
      const uint32_t count = Count<VBins>(bin);
      const uint32_t past = 0 - static_cast<uint32_t>(below + count <= m_Half);
      return Bisect<VBins / 2>(bin + (past & VBins), below + (past & count));
    }
  }

  uint32_t * m_Bins;
  uint32_t   m_Half;
  uint32_t   m_Bin = 0; ///< A multiple of BinsPerStep.
  uint32_t   m_Below = 0;
};

/** The state of a walk along one axis of a tile. */
struct Walk
{
  int64_t               width;
  int64_t               size;
  int64_t               boxStride;
  int64_t               tileStride;
  std::vector<uint32_t> face; ///< The box's first layer across this axis.
  int64_t               position = 0;
  int64_t               direction = 1;

  bool
  AtEnd() const
  {
    return position == (direction > 0 ? size - 1 : 0);
  }
};

std::vector<uint32_t>
OffsetsOf(const Shape & part, const Shape & layout)
{
  std::vector<uint32_t> offsets(part.Count());
  for (int64_t i = 0; i < part.Count(); ++i)
  {
    offsets[i] = static_cast<uint32_t>(IndexOf(layout, VoxelAt(part, i)));
  }
  return offsets;
}

/** Lists the voxels in the order of their keys: a radix sort that skips the digits that all keys share. */
template <typename TKey>
void
SortVoxels(const TKey * keys, uint32_t count, std::vector<uint32_t> & order, std::vector<uint32_t> & spare)
{
  constexpr int      digitBits = 11;
  constexpr uint64_t digitMask = (1 << digitBits) - 1;
  order.resize(count);
  std::iota(order.begin(), order.end(), 0U);
  uint64_t varying = 0;
  for (uint32_t i = 0; i < count; ++i)
  {
    varying |= keys[i] ^ keys[0];
  }
  while (varying != 0)
  {
    const int  shift = __builtin_ctzll(varying);
    const auto digit = [&](uint32_t voxel) { return (uint64_t{ keys[voxel] } >> shift) & digitMask; };
    std::array<uint32_t, digitMask + 1> starts{};
    for (uint32_t i = 0; i < count; ++i)
    {
      ++starts[digit(i)];
    }
    uint32_t before = 0;
    for (uint32_t & start : starts)
    {
      before += std::exchange(start, before);
    }
    for (const uint32_t voxel : order)
    {
      spare[starts[digit(voxel)]++] = voxel;
    }
    order.swap(spare);
    varying &= ~(digitMask << shift);
  }
}
} // namespace

Shape
SlidingMedian::LargestTile(const Shape & extent)
{
  const int     axes = int{ extent.nx > 1 } + int{ extent.ny > 1 } + int{ extent.nz > 1 };
  const int64_t side = axes == 3 ? 32 : (axes == 2 ? 128 : 4096);
  return { extent.nx > 1 ? side : 1, extent.ny > 1 ? side : 1, extent.nz > 1 ? side : 1 };
}

int64_t
SlidingMedian::SmallestFace(const Shape & extent)
{
  return extent.Count() / std::max({ extent.nx, extent.ny, extent.nz });
}

template <typename TKey>
void
SlidingMedian::Run(const TKey * box, const Shape & tile, const Shape & extent, TKey * medians)
{
  Rank(box, static_cast<uint32_t>(WithMargin(tile, extent).Count()));
  Slide(tile, extent);
  for (int64_t i = 0; i < tile.Count(); ++i)
  {
    medians[i] = box[m_Examples[m_Spare[i]]];
  }
}

template <typename TKey>
void
SlidingMedian::Rank(const TKey * box, uint32_t count)
{
  m_Ranks.resize(count);
  m_Spare.resize(count);
  m_Examples.clear();
  const auto [lowest, highest] =
    std::accumulate(box, box + count, std::pair{ box[0], box[0] }, [](auto range, TKey key) {
      return std::pair{ std::min(range.first, key), std::max(range.second, key) };
    });
  if (const uint64_t range = highest - lowest; range < std::min<uint64_t>(1 << 16, 8 * uint64_t{ count }))
  {
    // Few enough possible keys to look each one up.
    constexpr uint32_t absent = ~0U;
    m_Order.assign(range + 1, absent);
    for (uint32_t i = 0; i < count; ++i)
    {
      m_Order[box[i] - lowest] = i;
    }
    for (uint32_t & entry : m_Order)
    {
      if (entry != absent)
      {
        m_Examples.push_back(entry);
        entry = static_cast<uint32_t>(m_Examples.size() - 1);
      }
    }
    for (uint32_t i = 0; i < count; ++i)
    {
      m_Ranks[i] = m_Order[box[i] - lowest];
    }
    return;
  }

  SortVoxels(box, count, m_Order, m_Spare);
  for (const uint32_t voxel : m_Order)
  {
    if (m_Examples.empty() || box[voxel] != box[m_Examples.back()])
    {
      m_Examples.push_back(voxel);
    }
    m_Ranks[voxel] = static_cast<uint32_t>(m_Examples.size() - 1);
  }
}

void
SlidingMedian::Slide(const Shape & tile, const Shape & extent)
{
  const Shape layout = WithMargin(tile, extent);
  m_Bins.assign(RoundUp(static_cast<int64_t>(m_Examples.size()), BinsPerStep), 0);
  Histogram histogram(m_Bins.data(), extent.Count());
  for (const uint32_t offset : OffsetsOf(extent, layout))
  {
    histogram.Insert(m_Ranks[offset]);
  }

  // The box snakes through the tile, mostly along its longest side.
  std::array<Walk, 3> walks{
    Walk{ extent.nx, tile.nx, 1, 1, OffsetsOf({ 1, extent.ny, extent.nz }, layout) },
    Walk{ extent.ny, tile.ny, layout.nx, tile.nx, OffsetsOf({ extent.nx, 1, extent.nz }, layout) },
    Walk{ extent.nz, tile.nz, layout.Slice(), tile.Slice(), OffsetsOf({ extent.nx, extent.ny, 1 }, layout) }
  };
  std::array<Walk *, 3> order{ &walks[0], &walks[1], &walks[2] };
  std::stable_sort(order.begin(), order.end(), [](const Walk * a, const Walk * b) { return a->width > b->width; });

  const uint32_t * corner = m_Ranks.data();
  uint32_t *       median = m_Spare.data();
  *median = histogram.Median();
  for (int64_t left = tile.Count() - 1; left > 0; --left)
  {
    auto next = order.begin();
    for (; (*next)->AtEnd(); ++next)
    {
      (*next)->direction = -(*next)->direction;
    }
    Walk & walk = **next;
    if (walk.direction > 0)
    {
      histogram.Exchange(corner, corner + walk.width * walk.boxStride, walk.face);
    }
    else
    {
      histogram.Exchange(corner + (walk.width - 1) * walk.boxStride, corner - walk.boxStride, walk.face);
    }
    walk.position += walk.direction;
    corner += walk.direction * walk.boxStride;
    median += walk.direction * walk.tileStride;
    *median = histogram.Median();
  }
}

template void
SlidingMedian::Run(const uint8_t *, const Shape &, const Shape &, uint8_t *);
template void
SlidingMedian::Run(const uint16_t *, const Shape &, const Shape &, uint16_t *);
template void
SlidingMedian::Run(const uint32_t *, const Shape &, const Shape &, uint32_t *);
template void
SlidingMedian::Run(const uint64_t *, const Shape &, const Shape &, uint64_t *);
} // namespace cudaseg::neighbourhood
