// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace cudaseg::watershed
{
/** The place where water overflows from one basin to another. Passes are ordered by height and then by their basins. */
struct alignas(16) Pass
{
  uint64_t basins; ///< The two ids, with the smaller in the upper half.
  uint64_t height; ///< An OrderKey.
};

CUDASEG_HD inline bool
operator<(const Pass & a, const Pass & b)
{
  return a.height < b.height || (a.height == b.height && a.basins < b.basins);
}

CUDASEG_HD inline uint32_t
FirstOf(const Pass & pass)
{
  return static_cast<uint32_t>(pass.basins >> 32);
}

CUDASEG_HD inline uint32_t
SecondOf(const Pass & pass)
{
  return static_cast<uint32_t>(pass.basins);
}

CUDASEG_HD inline Pass
PassOf(uint64_t first, uint64_t second, uint64_t height)
{
  return { first << 32 | second, height };
}

/** The key that is above every height. */
inline constexpr uint64_t NoHeight = ~uint64_t{};

/** An empty entry in a list of passes. It joins nothing, and sorts last. */
CUDASEG_HD inline Pass
NoPass()
{
  return { 0, NoHeight };
}

struct BasinMeasures
{
  uint64_t floor = NoHeight; ///< The OrderKey of the basin's lowest value.
  uint64_t voxels = 0;

  void
  Add(const BasinMeasures & other)
  {
    floor = std::min(floor, other.floor);
    voxels += other.voxels;
  }
};

/** Disjoint sets of basins for one thread, whose caller chooses each root. */
class Regions
{
public:
  explicit Regions(size_t count)
    : m_Parents(count)
  {
    std::iota(m_Parents.begin(), m_Parents.end(), 0U);
  }

  uint32_t
  Find(uint32_t basin)
  {
    while (m_Parents[basin] != basin)
    {
      m_Parents[basin] = m_Parents[m_Parents[basin]];
      basin = m_Parents[basin];
    }
    return basin;
  }

  /** The roots on either side of a pass, the smaller first. */
  std::pair<uint32_t, uint32_t>
  Sides(const Pass & pass)
  {
    const uint32_t a = Find(FirstOf(pass));
    const uint32_t b = Find(SecondOf(pass));
    return { std::min(a, b), std::max(a, b) };
  }

  void
  Attach(uint32_t root, uint32_t to)
  {
    m_Parents[root] = to;
  }

private:
  std::vector<uint32_t> m_Parents;
};
} // namespace cudaseg::watershed
