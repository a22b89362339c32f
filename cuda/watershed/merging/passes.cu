// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/passes.h"

#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "primitives/union_find.h"

#include <utility>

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
  ForEach(gpu, "watershed: find passes", count, [=] CUDASEG_LAMBDA(int64_t item) {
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
  ForEach(gpu, "watershed: list passes", int64_t{ 1 } << table.bits, [=] CUDASEG_LAMBDA(int64_t i) {
    if (table.slots[i].basins != PassTable::Empty)
    {
      list[Atomic<Gpu>::Add(count, uint64_t{ 1 })] = table.slots[i];
    }
  });
}

/** Borůvka's minimum spanning forest of a list of passes. No two are equal, so there is only one. */
struct Forest
{
  static constexpr uint32_t None = ~0U;

  /** The regions on either side of a pass. They become equal when the two are joined, and the pass is then ignored. */
  struct alignas(8) Sides
  {
    uint32_t a;
    uint32_t b;
  };

  const Pass *             passes;
  Sides *                  sides;
  UnionFind<Gpu, uint32_t> regions;
  uint32_t *               lowest; ///< For each region, the index of its lowest pass.
  Pass *                   kept;
  uint64_t *               keptCount;

  CUDASEG_HD void
  Start(int64_t i) const
  {
    const Sides both{ static_cast<uint32_t>(passes[i].basins >> 32), static_cast<uint32_t>(passes[i].basins) };
    sides[i] = both;
    for (const uint32_t basin : { both.a, both.b })
    {
      Atomic<Gpu>::Store(regions.parent + basin, basin);
      Atomic<Gpu>::Store(lowest + basin, None);
    }
  }

  CUDASEG_HD void
  Offer(uint32_t i) const
  {
    if (sides[i].a == sides[i].b)
    {
      return;
    }
    const Sides both{ regions.Find(sides[i].a), regions.Find(sides[i].b) };
    sides[i] = both;
    if (both.a != both.b)
    {
      Lower(lowest + both.a, i);
      Lower(lowest + both.b, i);
    }
  }

  /** Keeps a pass that is the lowest of either region. Only it clears that entry, so no other pass is misled. */
  CUDASEG_HD void
  Take(uint32_t i) const
  {
    const Sides both = sides[i];
    if (both.a == both.b)
    {
      return;
    }
    bool isLowest = false;
    for (const uint32_t region : { both.a, both.b })
    {
      if (Atomic<Gpu>::Load(lowest + region) == i)
      {
        Atomic<Gpu>::Store(lowest + region, None);
        isLowest = true;
      }
    }
    if (isLowest)
    {
      regions.Unite(both.a, both.b);
      kept[Atomic<Gpu>::Add(keptCount, uint64_t{ 1 })] = passes[i];
    }
  }

  CUDASEG_HD void
  Lower(uint32_t * entry, uint32_t i) const
  {
    const Pass own = passes[i];
    const auto isBelow = [&](const Pass & other) {
      return own.height < other.height || (own.height == other.height && own.basins < other.basins);
    };
    for (uint32_t seen = Atomic<Gpu>::Load(entry); seen == None || isBelow(passes[seen]);)
    {
      const uint32_t before = Atomic<Gpu>::CompareAndSwap(entry, seen, i);
      if (before == seen)
      {
        return;
      }
      seen = before;
    }
  }
};

/** Returns how many of the passes are kept. */
int64_t
GrowForest(Gpu gpu, const Forest & forest, int64_t count)
{
  ForEach(gpu, "watershed: start forest", count, [=] CUDASEG_LAMBDA(int64_t i) { forest.Start(i); });
  for (uint64_t kept = 0;;)
  {
    ForEach(
      gpu, "watershed: offer passes", count, [=] CUDASEG_LAMBDA(int64_t i) { forest.Offer(static_cast<uint32_t>(i)); });
    ForEach(
      gpu, "watershed: take passes", count, [=] CUDASEG_LAMBDA(int64_t i) { forest.Take(static_cast<uint32_t>(i)); });
    if (const uint64_t now = gpu.context.Read(forest.keptCount); std::exchange(kept, now) == now)
    {
      return static_cast<int64_t>(kept);
    }
  }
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
  Buffer<uint64_t>   results(context, 3);
  const PassTable    table{ slots.Data(), results.Data() + 1, bits };
  std::vector<Pass>  passes;

  // A pass that is not in its piece's forest is not in the whole one, so the host sorts only these.
  const auto                  basins = static_cast<int64_t>(graph.measures.size());
  const Buffer<Forest::Sides> sides(context, slots.Count());
  const Buffer<uint32_t>      regions(context, 2 * basins);
  const Forest                forest{ list.Data(),  sides.Data(),      { regions.Data() }, regions.Data() + basins,
                                      slots.Data(), results.Data() + 2 };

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
    passes.resize(GrowForest(gpu, forest, static_cast<int64_t>(context.Read(results.Data()))));
    context.CopyOut(passes.data(), forest.kept, passes.size() * sizeof(Pass));
    graph.Add(passes.data(), static_cast<int64_t>(passes.size()));
    begin += count;
  }
}
} // namespace cudaseg::watershed
