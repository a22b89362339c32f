// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/seams.h"

#include <map>
#include <numeric>
#include <utility>

namespace cudaseg::watershed
{
namespace
{
/** An End says where a port's paths end. It is a slab in the upper half and the id of a minimum in the lower, so that
 * the least is the first in raster order, or one of these in the upper half. */
constexpr uint64_t AtMarker = 0xfffffffd; ///< The lower half is the rank of the marker's value.
constexpr uint64_t AsAbove = 0xfffffffe;  ///< The lower half is a port of the next slab.
constexpr uint64_t Unknown = ~uint64_t{}; ///< In the end only the port of the masked voxels keeps this.

constexpr uint64_t
End(uint64_t upper, uint64_t lower)
{
  return upper << 32 | lower;
}

uint32_t
Find(uint32_t * parents, uint32_t port)
{
  while (parents[port] != port)
  {
    parents[port] = parents[parents[port]];
    port = parents[port];
  }
  return port;
}

/** Calls `link(below, above)` for the places in two adjacent slices that must be in one basin. */
template <typename TLink>
void
ForEachLink(const Shape & shape, bool fullyConnected, const Code * below, const Code * above, const TLink & link)
{
  const Flow    grid{ nullptr, { shape.nx, shape.ny, 1 }, fullyConnected };
  const int64_t slice = shape.Slice();
  const auto    sideways = [&](Code code) { return IndexOf(shape, { StepOf(code).x, StepOf(code).y, 0 }); };
  constexpr int batch = 1024;
  for (int64_t begin = 0; begin < slice; begin += batch)
  {
    // Listing first keeps the branches that depend on the data out of the long loop.
    uint16_t  rising[batch];
    uint16_t  falling[batch];
    uint16_t  flat[batch];
    int       counts[3] = {};
    const int length = static_cast<int>(std::min<int64_t>(batch, slice - begin));
    for (int i = 0; i < length; ++i)
    {
      rising[counts[0]] = falling[counts[1]] = flat[counts[2]] = static_cast<uint16_t>(i);
      counts[0] += StepOf(below[begin + i]).z == 1 ? 1 : 0;
      counts[1] += StepOf(above[begin + i]).z == -1 ? 1 : 0;
      counts[2] += below[begin + i] == Flat ? 1 : 0;
    }
    std::for_each_n(rising, counts[0], [&](int i) { link(begin + i, begin + i + sideways(below[begin + i])); });
    std::for_each_n(falling, counts[1], [&](int i) { link(begin + i + sideways(above[begin + i]), begin + i); });
    std::for_each_n(flat, counts[2], [&](int i) {
      const int64_t at = begin + i;
      if (above[at] == Flat) // The flat voxels around that one are in its minimum.
      {
        link(at, at);
      }
      else if (fullyConnected)
      {
        grid.ForEachNeighbour(VoxelAt(grid.shape, at), [&](Code, int64_t offset) {
          if (above[at + offset] == Flat)
          {
            link(at, at + offset);
          }
        });
      }
    });
  }
}
} // namespace

Seams::Faces
Seams::Faces::Of(Context & context, const uint32_t * ids, const Code * codes, const Shape & shape)
{
  const int64_t slice = shape.Slice();
  Faces         faces{ std::vector<uint32_t>(2 * slice), std::vector<Code>(2 * slice) };
  for (const int64_t face : { 0, 1 })
  {
    const int64_t start = (face == 0 ? 1 : shape.nz - 2) * slice;
    context.CopyOut(faces.ids.data() + face * slice, ids + start, slice * sizeof(uint32_t));
    context.CopyOut(faces.codes.data() + face * slice, codes + start, slice);
  }
  return faces;
}

Seams::Seams(const Slabs &       slabs,
             bool                fullyConnected,
             uint64_t            markers,
             bool                wholeHalos,
             const std::string & scratchDirectory)
  : m_Slabs(slabs)
  , m_FullyConnected(fullyConnected)
  , m_Markers(markers)
  , m_PortIds(scratchDirectory, slabs.Count(), 2 * slabs.shape.Slice())
  , m_PortEnds(scratchDirectory, slabs.Count(), 2 * slabs.shape.Slice())
  , m_Continued(scratchDirectory, slabs.Count(), 2 * slabs.shape.Slice())
{
  if (wholeHalos)
  {
    m_FacePorts.emplace(scratchDirectory, 2 * slabs.Count(), slabs.shape.Slice());
  }
}

uint64_t
Seams::IdCount(int64_t slab) const
{
  return 1 + m_Minima[slab] + m_Markers + 2 * m_Slabs.shape.Slice();
}

Seams::Ports
Seams::FindPorts(uint64_t minima, Faces faces)
{
  const auto slab = static_cast<int64_t>(m_Minima.size());
  m_Minima.push_back(minima);
  std::vector<uint32_t> ids;
  {
    std::vector<uint32_t> ports(IdCount(slab));
    for (const uint32_t id : faces.ids)
    {
      ports[id] = 1;
    }
    ids.resize(std::accumulate(ports.begin(), ports.end(), size_t{ 1 }));
    uint32_t count = 0;
    for (uint32_t id = 0; id < ports.size(); ++id)
    {
      ids[count] = id;
      count += std::exchange(ports[id], count);
    }
    ids.pop_back();
    for (uint32_t & id : faces.ids)
    {
      id = ports[id];
    }
  }
  m_PortIds.Put(slab, ids);
  if (m_FacePorts)
  {
    const auto middle = faces.ids.begin() + m_Slabs.shape.Slice();
    m_FacePorts->Put(2 * slab, { faces.ids.begin(), middle });
    m_FacePorts->Put(2 * slab + 1, { middle, faces.ids.end() });
  }

  std::vector<uint64_t> ends(ids.size());
  std::transform(ids.begin(), ids.end(), ends.begin(), [&](uint64_t id) {
    return id == 0 || id > minima + m_Markers ? Unknown : id <= minima ? End(slab, id) : End(AtMarker, id - minima - 1);
  });
  std::iota(ids.begin(), ids.end(), 0U);
  return { std::move(ids), std::move(ends), std::move(faces) };
}

void
Seams::Cross(Ports & above)
{
  // A set below that meets a port above takes it as its representative, and further ones are united with that.
  Ports & below = m_Below;
  ForEachLink(
    m_Slabs.shape, m_FullyConnected, below.faces.codes.data(), above.faces.codes.data(), [&](int64_t from, int64_t to) {
      uint64_t &     end = below.ends[Find(below.parents.data(), below.faces.ids[from])];
      const uint32_t port = Find(above.parents.data(), above.faces.ids[to]);
      if (end >> 32 != AsAbove)
      {
        above.ends[port] = std::min(above.ends[port], end);
        end = End(AsAbove, port);
        return;
      }
      const uint32_t other = Find(above.parents.data(), static_cast<uint32_t>(end));
      above.parents[std::max(port, other)] = std::min(port, other);
      above.ends[std::min(port, other)] = std::min(above.ends[port], above.ends[other]);
    });
}

void
Seams::StoreBelow(int64_t slab)
{
  // A parent is the smaller port, so it has its root's End by the time that its children ask.
  for (size_t port = 0; port < m_Below.ends.size(); ++port)
  {
    m_Below.ends[port] = m_Below.ends[m_Below.parents[port]];
  }
  m_PortEnds.Put(slab, m_Below.ends);
  m_Below = {};
}

void
Seams::Add(uint64_t minima, Faces faces)
{
  const auto slab = static_cast<int64_t>(m_Minima.size());
  Ports      ports = FindPorts(minima, std::move(faces));
  if (slab > 0)
  {
    Cross(ports);
    StoreBelow(slab - 1);
  }
  const int64_t slice = m_Slabs.shape.Slice();
  ports.faces = { { ports.faces.ids.begin() + slice, ports.faces.ids.end() },
                  { ports.faces.codes.begin() + slice, ports.faces.codes.end() } };
  m_Below = std::move(ports);
}

void
Seams::SweepDown(Context & context)
{
  std::vector<uint64_t> above;
  for (int64_t slab = m_Slabs.Count() - 1; slab >= 0; --slab, context.Tick())
  {
    const std::vector<uint32_t> ids = m_PortIds.Get(slab);
    std::vector<uint64_t>       ends = m_PortEnds.Get(slab);
    std::vector<uint32_t>       continued;
    for (size_t port = 0; port < ends.size(); ++port)
    {
      ends[port] = ends[port] >> 32 == AsAbove ? above[static_cast<uint32_t>(ends[port])] : ends[port];
      if (ids[port] != 0 && ids[port] <= m_Minima[slab] && ends[port] != End(slab, ids[port]))
      {
        continued.push_back(ids[port]);
      }
    }
    m_PortEnds.Put(slab, ends);
    m_Continued.Put(slab, continued);
    above = std::move(ends);
  }
}

void
Seams::NumberPorts(int64_t slab)
{
  // The ports are chained by the slab in which they end, so that each of those is read once.
  constexpr uint32_t           none = ~0U;
  std::vector<uint64_t>        ends = m_PortEnds.Get(slab);
  std::vector<uint32_t>        next(ends.size());
  std::map<uint64_t, uint32_t> chains;
  auto                         chain = chains.end();
  for (uint32_t port = 0; port < ends.size(); ++port)
  {
    const uint64_t owner = ends[port] >> 32;
    const uint64_t id = static_cast<uint32_t>(ends[port]);
    if (owner >= AtMarker)
    {
      ends[port] = owner == AtMarker ? m_BasinsBefore.back() + 1 + id : 0;
      continue;
    }
    chain = chain != chains.end() && chain->first == owner ? chain : chains.try_emplace(owner, none).first;
    next[port] = std::exchange(chain->second, port);
  }
  for (const auto & [owner, head] : chains)
  {
    const std::vector<uint32_t> continued = m_Continued.Get(static_cast<int64_t>(owner));
    for (uint32_t port = head; port != none; port = next[port])
    {
      const auto id = static_cast<uint32_t>(ends[port]);
      ends[port] =
        m_BasinsBefore[owner] + id - (std::lower_bound(continued.begin(), continued.end(), id) - continued.begin());
    }
  }
  m_PortEnds.Put(slab, ends);
}

uint64_t
Seams::Finish(Context & context)
{
  StoreBelow(m_Slabs.Count() - 1);
  SweepDown(context);
  m_BasinsBefore = { 0 };
  for (int64_t slab = 0; slab < m_Slabs.Count(); ++slab)
  {
    m_BasinsBefore.push_back(m_BasinsBefore.back() + m_Minima[slab] - m_Continued.Size(slab));
  }
  for (int64_t slab = 0; slab < m_Slabs.Count(); ++slab, context.Tick())
  {
    NumberPorts(slab);
  }
  return m_BasinsBefore.back();
}

void
Seams::FillTable(int64_t slab, uint64_t * table) const
{
  const uint64_t              minima = m_Minima[slab];
  const std::vector<uint32_t> continued = m_Continued.Get(slab);
  uint64_t                    basin = m_BasinsBefore[slab];
  size_t                      skipped = 0;
  table[0] = 0;
  for (uint64_t id = 1; id <= minima; ++id)
  {
    const bool skip = skipped < continued.size() && continued[skipped] == id;
    skipped += skip ? 1 : 0;
    table[id] = skip ? 0 : ++basin;
  }
  uint64_t * halo = table + 1 + minima + m_Markers;
  std::iota(table + 1 + minima, halo, m_BasinsBefore.back() + 1);

  const int64_t slice = m_Slabs.shape.Slice();
  for (const int64_t neighbour : { slab - 1, slab + 1 })
  {
    if (m_FacePorts && neighbour >= 0 && neighbour < m_Slabs.Count())
    {
      const std::vector<uint32_t> ports = m_FacePorts->Get(2 * neighbour + (neighbour < slab ? 1 : 0));
      const std::vector<uint64_t> basins = m_PortEnds.Get(neighbour);
      std::transform(ports.begin(), ports.end(), halo, [&](uint32_t port) { return basins[port]; });
    }
    else
    {
      std::fill_n(halo, slice, 0);
    }
    halo += slice;
  }

  const std::vector<uint32_t> ids = m_PortIds.Get(slab);
  const std::vector<uint64_t> basins = m_PortEnds.Get(slab);
  for (size_t port = 0; port < ids.size(); ++port)
  {
    table[ids[port]] = basins[port];
  }
}
} // namespace cudaseg::watershed
