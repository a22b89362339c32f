// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/passes.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace cudaseg::watershed
{
namespace
{
/** One thread's table of the passes that it met lately. A pass that is displaced goes to the graph, which drops any
 * repeats, so what the table keeps has no bearing on the result. */
class RecentPasses
{
public:
  RecentPasses(int bits, BasinGraph & graph, std::mutex & mutex)
    : m_Bits(bits)
    , m_Table(size_t{ 1 } << bits)
    , m_Displaced(2 * Span)
    , m_Graph(graph)
    , m_Mutex(mutex)
  {}

  /** The passes from the voxels `begin` .. `end` - 1 to those `offset` away. No branch depends on the data. */
  template <typename T>
  void
  AddRow(const T * relief, const uint32_t * ids, int64_t begin, int64_t end, int64_t offset)
  {
    for (; begin < end; begin += Span)
    {
      const int length = static_cast<int>(std::min<int64_t>(Span, end - begin));
      uint16_t  borders[Span];
      int       count = 0;
      for (int x = 0; x < length; ++x)
      {
        borders[count] = static_cast<uint16_t>(x);
        count += AreTwoBasins(ids[begin + x], ids[begin + x + offset]) ? 1 : 0;
      }
      Pass *    table = m_Table.data();
      Pass *    displaced = m_Displaced.data() + m_Count;
      const int bits = m_Bits;
      for (int k = 0; k < count; ++k)
      {
        const Pass     pass = PassBetween(relief, ids, begin + borders[k], begin + borders[k] + offset);
        Pass &         slot = table[SlotOf(pass.basins, bits)];
        const Pass     old = slot;
        const uint64_t other = old.basins != pass.basins ? 1 : 0;
        *displaced = old;
        displaced += other & (old.basins != 0 ? 1 : 0);
        slot = { pass.basins, std::min(pass.height, old.height | -other) };
      }
      m_Count = displaced - m_Displaced.data();
      if (m_Count >= Span)
      {
        Give(m_Displaced.data(), std::exchange(m_Count, 0));
      }
    }
  }

  void
  Finish()
  {
    Give(m_Displaced.data(), m_Count);
    const auto end = std::remove_if(m_Table.begin(), m_Table.end(), [](const Pass & pass) { return pass.basins == 0; });
    Give(m_Table.data(), end - m_Table.begin());
  }

private:
  static constexpr int Span = 512;

  void
  Give(const Pass * passes, int64_t count)
  {
    const std::lock_guard lock(m_Mutex);
    m_Graph.Add(passes, count);
  }

  int               m_Bits;
  std::vector<Pass> m_Table;
  std::vector<Pass> m_Displaced;
  int64_t           m_Count = 0;
  BasinGraph &      m_Graph;
  std::mutex &      m_Mutex;
};

template <typename T>
void
AddNeighbouringRows(RecentPasses & recent, const Terrain & terrain, const T * relief, int64_t y, int64_t z)
{
  const Shape & shape = terrain.shape;
  const int64_t row = IndexOf(shape, { 0, y, z });
  // The steps of a voxel in the middle of a row of three, which the row's ends then cut short.
  const Flow grid{ nullptr, { 3, shape.ny, shape.nz }, terrain.fullyConnected };
  grid.ForEachNeighbour({ 1, y, z }, [&](Code code, int64_t) {
    if (const Voxel step = StepOf(code); code < Stay)
    {
      recent.AddRow(
        relief, terrain.ids, row + (step.x < 0 ? 1 : 0), row + shape.nx - (step.x > 0 ? 1 : 0), IndexOf(shape, step));
    }
  });
}
} // namespace

void
FindPasses(Cpu cpu, const Terrain & terrain, int64_t first, int64_t end, BasinGraph & graph)
{
  const Shape & shape = terrain.shape;
  const int     bits = PassTableBits((end - first) * shape.Slice() / cpu.context.Threads(), 15);
  std::mutex    mutex;
  std::vector<std::optional<RecentPasses>> tables(cpu.context.Threads());

  // A task is a strip of rows through several slices, narrow enough for the passes of one slice to stay in the table.
  const int64_t stripRows = std::min(shape.ny, std::max<int64_t>(8, 8192 / shape.nx));
  const int64_t depth = DivideUp(1 << 18, stripRows * shape.nx);
  const int64_t strips = DivideUp(shape.ny, stripRows);
  ParallelFor(cpu.context, strips * DivideUp(end - first, depth), [&](int64_t task, int worker) {
    std::optional<RecentPasses> & table = tables[worker];
    RecentPasses &                recent = table ? *table : table.emplace(bits, graph, mutex);
    const int64_t                 firstY = task % strips * stripRows;
    const int64_t                 firstZ = first + task / strips * depth;
    terrain.relief.Visit(PixelTypes{}, [&](const auto * relief) {
      for (int64_t z = firstZ; z < std::min(end, firstZ + depth); ++z)
      {
        for (int64_t y = firstY; y < std::min(shape.ny, firstY + stripRows); ++y)
        {
          AddNeighbouringRows(recent, terrain, relief, y, z);
        }
      }
    });
  });
  for (std::optional<RecentPasses> & table : tables)
  {
    if (table)
    {
      table->Finish();
    }
  }
}
} // namespace cudaseg::watershed
