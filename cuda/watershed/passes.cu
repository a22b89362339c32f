// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/watershed/passes.h"

#include "cudaseg/primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"

namespace cudaseg::watershed
{
namespace
{
/** An open-addressed table of the lowest pass between each pair of basins. Empty slots have all bits set. */
struct PassTable
{
  static constexpr uint64_t Empty = ~uint64_t{};
  static constexpr int      Probes = 32;

  Pass *     slots;
  uint64_t * overflowed;
  int64_t    bits;

  /** A slot's basins are set once and its height only falls, so a stale read costs no more than an atomic. */
  CUDASEG_HD void
  Insert(const Pass & pass) const
  {
    for (int probe = 0; probe < Probes; ++probe)
    {
      Pass &   slot = slots[(SlotOf(pass.basins, static_cast<int>(bits)) + probe) & ((uint64_t{ 1 } << bits) - 1)];
      uint64_t owner = Atomic<Gpu>::Load(&slot.basins);
      owner = owner == Empty ? Atomic<Gpu>::CompareAndSwap(&slot.basins, Empty, pass.basins) : owner;
      if (owner == Empty || owner == pass.basins)
      {
        if (pass.height < Atomic<Gpu>::Load(&slot.height))
        {
          Atomic<Gpu>::Min(&slot.height, pass.height);
        }
        return;
      }
    }
    Atomic<Gpu>::Store(overflowed, uint64_t{ 1 });
  }
};

template <typename T>
void
InsertPasses(Gpu gpu, const Terrain & terrain, const T * relief, int64_t begin, int64_t count, const PassTable & table)
{
  const Flow       grid{ nullptr, terrain.shape, terrain.fullyConnected };
  const uint32_t * ids = terrain.ids;
  ForEach(gpu, "watershed: find passes", count, [=] CUDASEG_HD(int64_t item) {
    const int64_t i = begin + item;
    grid.ForEachNeighbour(VoxelAt(grid.shape, i), [&](Code step, int64_t offset) {
      if (step < Stay && AreTwoBasins(ids[i], ids[i + offset]))
      {
        table.Insert(PassBetween(relief, ids, i, i + offset));
      }
    });
  });
}

void
ListPasses(Gpu gpu, const PassTable & table, Pass * list, uint64_t * count)
{
  ForEach(gpu, "watershed: list passes", int64_t{ 1 } << table.bits, [=] CUDASEG_HD(int64_t i) {
    if (table.slots[i].basins != PassTable::Empty)
    {
      list[Atomic<Gpu>::Add(count, uint64_t{ 1 })] = table.slots[i];
    }
  });
}
} // namespace

void
FindPasses(Gpu gpu, const Terrain & terrain, int64_t first, int64_t end, BasinGraph & graph)
{
  Context &          context = gpu.context;
  const int64_t      last = end * terrain.shape.Slice();
  int64_t            begin = first * terrain.shape.Slice();
  const int          bits = PassTableBits(last - begin, 22);
  const Buffer<Pass> slots(context, int64_t{ 1 } << bits);
  const Buffer<Pass> list(context, slots.Count());
  Buffer<uint64_t>   results(context, 2);
  const PassTable    table{ slots.Data(), results.Data() + 1, bits };
  std::vector<Pass>  passes;
  // The volume goes through the table in pieces, which shrink until they fit.
  for (int64_t length = 2 * slots.Count(); begin < last; context.Tick())
  {
    const int64_t count = std::min(length, last - begin);
    context.Fill(slots.Data(), 0xff, slots.Bytes());
    results.Zero();
    terrain.relief.Visit(PixelTypes{},
                         [&](const auto * relief) { InsertPasses(gpu, terrain, relief, begin, count, table); });
    if (context.Read(table.overflowed) != 0)
    {
      length /= 2;
      continue;
    }
    ListPasses(gpu, table, list.Data(), results.Data());
    passes.resize(context.Read(results.Data()));
    context.CopyOut(passes.data(), list.Data(), passes.size() * sizeof(Pass));
    graph.Add(passes.data(), static_cast<int64_t>(passes.size()));
    begin += count;
  }
}
} // namespace cudaseg::watershed
