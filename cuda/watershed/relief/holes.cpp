// SPDX-License-Identifier: Apache-2.0
#include "watershed/relief/holes.h"

#include "watershed/relief/operations.h"
#include "watershed/streaming/slab_spread.h"

namespace cudaseg::watershed
{
namespace
{
/** The components of the background are the nodes of a graph, numbered from slab to slab. One that is outside has the
 * value 0, which spreads to all that it touches across the seams. */
class BackgroundGraph
{
public:
  BackgroundGraph(const Slabs & slabs, const std::string & scratchDirectory)
    : m_Spread(scratchDirectory, slabs.Count(), slabs.WithHalos(0).Count() + 1)
  {}

  void
  Add(const BackgroundParts & parts)
  {
    // The nodes of a part are those in the last slice of the slab below, and then all the slab's own.
    const size_t     slice = parts.faces.size() / 2;
    const size_t     below = m_Top.size();
    SlabSpread::Part part{ m_Top, std::vector<uint64_t>(below, 1), {} };
    for (size_t number = 0; number < parts.isOutside.size(); ++number)
    {
      part.nodes.push_back(m_Nodes + number);
      part.values.push_back(parts.isOutside[number] != 0 ? 0 : 1);
    }
    for (size_t i = 0; i < m_TopPositions.size(); ++i)
    {
      const Pass pass = PassOf(m_TopPositions[i], below + parts.faces[i], 0);
      if (m_TopPositions[i] != 0 && parts.faces[i] != 0 &&
          (part.passes.empty() || part.passes.back().basins != pass.basins))
      {
        part.passes.push_back(pass);
      }
    }

    // The number 0 is always listed, so that it keeps the position 0.
    std::vector<uint32_t> positions(parts.isOutside.size());
    m_TopPositions.assign(parts.faces.begin() + static_cast<int64_t>(slice), parts.faces.end());
    std::for_each(m_TopPositions.begin(), m_TopPositions.end(), [&](uint32_t number) { positions[number] = 1; });
    m_Top.clear();
    for (size_t number = 0; number < positions.size(); ++number)
    {
      if (number == 0 || positions[number] != 0)
      {
        positions[number] = static_cast<uint32_t>(m_Top.size());
        m_Top.push_back(m_Nodes + number);
      }
    }
    std::for_each(m_TopPositions.begin(), m_TopPositions.end(), [&](uint32_t & number) { number = positions[number]; });
    m_Nodes += parts.isOutside.size();
    m_Below.push_back(below);
    m_Spread.Add(std::move(part), m_Top);
  }

  void
  Finish(Context & context)
  {
    m_Spread.Finish(context);
  }

  std::vector<uint32_t>
  IsOutside(int64_t slab) const
  {
    const std::vector<uint64_t> values = m_Spread.Values(slab);
    std::vector<uint32_t>       isOutside;
    for (size_t i = m_Below[slab]; i < values.size(); ++i)
    {
      isOutside.push_back(values[i] == 0 ? 1 : 0);
    }
    return isOutside;
  }

private:
  SlabSpread            m_Spread;
  uint64_t              m_Nodes = 0;
  std::vector<size_t>   m_Below;        ///< For each slab, the number of nodes that it takes from the one below.
  std::vector<uint64_t> m_Top;          ///< The nodes in the last slice so far.
  std::vector<uint32_t> m_TopPositions; ///< For each voxel of that slice, the position of its node in m_Top.
};
} // namespace

void
FillHolesInSlabs(Context &                                 context,
                 const Slabs &                             slabs,
                 const std::function<uint8_t *(int64_t)> & load,
                 const std::function<void(int64_t)> &      store,
                 const std::string &                       scratchDirectory)
{
  const auto operations = ReliefOperations::For(context);
  const auto shapeOf = [&](int64_t slab) {
    return Shape{ slabs.shape.nx, slabs.shape.ny, slabs.End(slab) - slabs.First(slab) };
  };
  const auto partsOf = [&](int64_t slab) {
    const bool hasEnds = slabs.shape.nz > 1;
    return operations->FindBackground(
      load(slab), shapeOf(slab), { hasEnds && slab == 0, hasEnds && slab + 1 == slabs.Count() });
  };
  std::optional<BackgroundGraph> graph; // A single slab needs no scratch.
  if (slabs.Count() > 1)
  {
    graph.emplace(slabs, scratchDirectory);
    for (int64_t slab = 0; slab < slabs.Count(); ++slab, context.Tick())
    {
      graph->Add(partsOf(slab));
    }
    graph->Finish(context);
  }
  for (int64_t slab = 0; slab < slabs.Count(); ++slab, context.Tick())
  {
    const std::vector<uint32_t> isOutside = graph ? graph->IsOutside(slab) : partsOf(slab).isOutside;
    operations->FillBackground(load(slab), shapeOf(slab), isOutside);
    store(slab);
  }
}
} // namespace cudaseg::watershed
