// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/passes.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "watershed/merging/passes_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::watershed::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** The most voxels of a row that are looked at before those that were selected are dealt with. */
constexpr int64_t SpanVoxels = 512;

/** Heights and ids in lanes of one width. */
template <typename T>
struct VoxelVectors
{
  using Height = std::conditional_t<(sizeof(T) < 4), int32_t, T>;
  using Heights = hn::ScalableTag<Height>;
  using Ids = hn::RebindToUnsigned<Heights>;
  using Position = hn::TFromD<Ids>;
  using Selection = std::array<Position, SpanVoxels + HWY_MAX_BYTES>;

  template <typename D, typename TStored>
  static HWY_INLINE hn::Vec<D>
                    Load(D d, const TStored * from)
  {
    if constexpr (sizeof(TStored) == sizeof(hn::TFromD<D>))
    {
      return hn::LoadU(d, from);
    }
    else
    {
      return hn::PromoteTo(d, hn::LoadU(hn::Rebind<TStored, D>(), from));
    }
  }

  /** Lists the positions, from `begin`, of the voxels up to `end` for which `select` is true. There must be a whole
   * vector before `end`. Returns their number. */
  template <typename TSelect>
  static HWY_INLINE size_t
  Select(int64_t begin, int64_t end, Selection & selected, const TSelect & select)
  {
    const Ids  d;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    size_t     count = 0;
    for (int64_t next = begin; next < end; next += lanes)
    {
      const int64_t i = std::min(next, end - lanes);
      const auto    isNew = hn::Le(hn::Set(d, static_cast<Position>(next - i)), hn::Iota(d, 0));
      count += hn::CompressStore(
        hn::Iota(d, static_cast<Position>(i - begin)), hn::And(isNew, select(i)), d, selected.data() + count);
    }
    return count;
  }
};

/** The steps that ForEachStepAside gives, backwards and onwards. */
struct StepsAside
{
  StepsAside(const Shape & shape, const Voxel & at, Code across)
  {
    ForEachStepAside(shape, at, across, [&](int64_t aside) { (aside < 0 ? back[backs++] : on[ons++]) = aside; });
  }

  int64_t back[3]{};
  int64_t on[3]{};
  int     backs = 0;
  int     ons = 0;
};

/** Selects the voxels whose pass to the neighbour at `offset` has no detour, as HasDetour defines it. */
template <typename T>
HWY_INLINE size_t
SelectPasses(const T *                             relief,
             const uint32_t *                      ids,
             int64_t                               begin,
             int64_t                               end,
             int64_t                               offset,
             const StepsAside &                    steps,
             typename VoxelVectors<T>::Selection & selected)
{
  using Vectors = VoxelVectors<T>;
  const typename Vectors::Heights dh;
  const typename Vectors::Ids     di;
  return Vectors::Select(begin, end, selected, [&](int64_t i) HWY_ATTR {
    const auto none = hn::Zero(di);
    const auto a = Vectors::Load(di, ids + i);
    const auto b = Vectors::Load(di, ids + i + offset);
    auto       isKept = hn::And(hn::Ne(a, b), hn::And(hn::Ne(a, none), hn::Ne(b, none)));
    if (hn::AllFalse(di, isKept))
    {
      return isKept;
    }
    const auto heightA = Vectors::Load(dh, relief + i);
    const auto heightB = Vectors::Load(dh, relief + i + offset);
    const auto height = hn::Max(heightA, heightB);
    const auto isLowerA = hn::RebindMask(di, hn::Lt(heightA, height));
    const auto isLowerB = hn::RebindMask(di, hn::Lt(heightB, height));
    const auto tryDetour = [&](int64_t at, bool isEarlier) HWY_ATTR {
      const auto besideA = Vectors::Load(di, ids + at);
      const auto besideB = Vectors::Load(di, ids + at + offset);
      const auto detour = hn::Max(Vectors::Load(dh, relief + at), Vectors::Load(dh, relief + at + offset));
      const auto isSameA = hn::Eq(besideA, a);
      const auto isSameB = hn::Eq(besideB, b);
      const auto isOpen = hn::And(hn::Or(isSameA, hn::And(isLowerA, hn::Ne(besideA, none))),
                                  hn::Or(isSameB, hn::And(isLowerB, hn::Ne(besideB, none))));
      isKept = hn::AndNot(hn::And(isOpen, hn::RebindMask(di, hn::Lt(detour, height))), isKept);
      if (isEarlier)
      {
        isKept = hn::AndNot(hn::And(hn::And(isSameA, isSameB), hn::RebindMask(di, hn::Eq(detour, height))), isKept);
      }
    };
    for (int k = 0; k < steps.backs; ++k)
    {
      tryDetour(i + steps.back[k], true);
    }
    for (int k = 0; k < steps.ons; ++k)
    {
      tryDetour(i + steps.on[k], false);
    }
    return isKept;
  });
}

/** Splits the voxels `begin` .. `end` - 1 of a row. The row's ends, and whatever is too short for a vector, go to
 * `one`. The others, which have the same neighbours, go to `span`. */
template <typename T, typename TOne, typename TSpan>
HWY_INLINE void
SplitRow(int64_t nx, int64_t begin, int64_t end, const TOne & one, const TSpan & span)
{
  const auto    lanes = static_cast<int64_t>(hn::Lanes(typename VoxelVectors<T>::Ids()));
  const int64_t innerEnd = std::min(end, nx - 1);
  for (int64_t x = begin; x < end;)
  {
    if (x == 0 || innerEnd - x < lanes)
    {
      one(x++);
      continue;
    }
    const int64_t stop = innerEnd - x <= SpanVoxels ? innerEnd : x + SpanVoxels - lanes;
    span(x, stop);
    x = stop;
  }
}

/** Appends the passes of some voxels of a row, which start at `at`, to `found`. */
template <typename T>
HWY_FLATTEN void
ListPassesOfRow(const Terrain & terrain, const T * relief, const Voxel & at, int64_t endX, std::vector<Pass> & found)
{
  const int64_t row = IndexOf(terrain.shape, { 0, at.y, at.z });
  const auto    add = [&](const Pass & pass) { found.push_back(pass); };
  const auto    span = [&](int64_t x, int64_t stop) HWY_ATTR {
    const Voxel first{ x, at.y, at.z };
    const auto  across = [&](Code step, int64_t offset) HWY_ATTR {
      typename VoxelVectors<T>::Selection selected;
      const StepsAside                    steps(terrain.shape, first, step);
      const size_t count = SelectPasses(relief, terrain.ids, row + x, row + stop, offset, steps, selected);
      for (size_t k = 0; k < count; ++k)
      {
        const int64_t i = row + x + static_cast<int64_t>(selected[k]);
        add(PassBetween(relief, terrain.ids, i, i + offset));
      }
    };
    Code       steps[13];
    int        count = 0;
    const Flow grid{ nullptr, terrain.shape, terrain.fullyConnected };
    grid.ForEachNeighbour(first, [&](Code step, int64_t) {
      if (step < Stay)
      {
        steps[count++] = step;
      }
    });
    for (int k = 0; k < count; ++k)
    {
      across(steps[k], grid.Offset(steps[k]));
    }
  };
  SplitRow<T>(
    terrain.shape.nx, at.x, endX, [&](int64_t x) { ListPassesOfVoxel(terrain, relief, { x, at.y, at.z }, add); }, span);
}

/** Applies OfferFloor to a row. */
template <typename T>
HWY_FLATTEN void
FindFloorsOfRow(const Terrain & terrain, const T * relief, int64_t y, int64_t z, BasinMeasures * measures)
{
  using Vectors = VoxelVectors<T>;
  const typename Vectors::Heights dh;
  const typename Vectors::Ids     di;
  const uint32_t *                ids = terrain.ids;
  const int64_t                   row = IndexOf(terrain.shape, { 0, y, z });
  const auto one = [&](int64_t x) { OfferFloor<Cpu>(terrain.shape, relief, ids, { x, y, z }, measures); };
  SplitRow<T>(terrain.shape.nx, 0, terrain.shape.nx, one, [&](int64_t x, int64_t stop) HWY_ATTR {
    const StepsAside            steps(terrain.shape, { x, y, z }, Stay);
    typename Vectors::Selection selected;
    const size_t                count = Vectors::Select(row + x, row + stop, selected, [&](int64_t i) HWY_ATTR {
      const auto id = Vectors::Load(di, ids + i);
      const auto height = Vectors::Load(dh, relief + i);
      auto       isLowest = hn::Ne(id, hn::Zero(di));
      const auto yieldTo = [&](int64_t at, auto isLower) HWY_ATTR {
        isLowest = hn::AndNot(hn::And(hn::Eq(Vectors::Load(di, ids + at), id), hn::RebindMask(di, isLower)), isLowest);
      };
      for (int k = 0; k < steps.backs; ++k)
      {
        yieldTo(i + steps.back[k], hn::Le(Vectors::Load(dh, relief + i + steps.back[k]), height));
      }
      for (int k = 0; k < steps.ons; ++k)
      {
        yieldTo(i + steps.on[k], hn::Lt(Vectors::Load(dh, relief + i + steps.on[k]), height));
      }
      return isLowest;
    });
    for (size_t k = 0; k < count; ++k)
    {
      const int64_t i = row + x + static_cast<int64_t>(selected[k]);
      Atomic<Cpu>::Min(&measures[ids[i]].floor, OrderKey(relief[i]));
    }
  });
}

/** Adds up runs of equal ids in a small table of its own, so that few additions to the basins' sizes are atomic. */
void
CountVoxelsOfRange(const uint32_t * ids, int64_t begin, int64_t end, BasinMeasures * measures)
{
  struct Entry
  {
    uint32_t id;
    uint32_t voxels;
  };
  using Vectors = VoxelVectors<uint32_t>;
  const Vectors::Ids      d;
  std::array<Entry, 4096> table{};
  const auto              flush = [&](const Entry & entry) {
    if (entry.id != 0)
    {
      Atomic<Cpu>::Add(&measures[entry.id].voxels, uint64_t{ entry.voxels });
    }
  };
  int64_t    runStart = begin;
  const auto endRun = [&](int64_t at) {
    Entry & entry = table[ids[runStart] % table.size()];
    if (entry.id != ids[runStart])
    {
      flush(std::exchange(entry, { ids[runStart], 0 }));
    }
    entry.voxels += static_cast<uint32_t>(at - std::exchange(runStart, at));
  };
  const auto span = [&](int64_t x, int64_t stop) HWY_ATTR {
    Vectors::Selection starts;
    const size_t       count = Vectors::Select(begin + x, begin + stop, starts, [&](int64_t i) HWY_ATTR {
      return hn::Ne(hn::LoadU(d, ids + i), hn::LoadU(d, ids + i - 1));
    });
    for (size_t k = 0; k < count; ++k)
    {
      endRun(begin + x + starts[k]);
    }
  };
  SplitRow<uint32_t>(end - begin, 0, end - begin, [&](int64_t x) { endRun(begin + x); }, span);
  endRun(end);
  std::for_each(table.begin(), table.end(), flush);
}
} // namespace cudaseg::watershed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::watershed
{
HWY_EXPORT(CountVoxelsOfRange);

namespace
{
/** Calls `body(forEachRow)` for strips of rows through several slices, which are narrow enough for three slices to stay
 * in the cache. `forEachRow(visit)` calls `visit(y, z)` for the strip's rows. */
template <typename TBody>
void
ForEachStrip(Context & context, const Shape & shape, int64_t first, int64_t end, const TBody & body)
{
  const int64_t stripRows = DivideUp(shape.ny, DivideUp(shape.ny, std::max<int64_t>(8, 16384 / shape.nx)));
  const int64_t depth = DivideUp(1 << 17, stripRows * shape.nx);
  const int64_t strips = DivideUp(shape.ny, stripRows);
  ParallelFor(context, strips * DivideUp(end - first, depth), [&](int64_t task, int) {
    const int64_t firstY = task % strips * stripRows;
    const int64_t firstZ = first + task / strips * depth;
    body([&](const auto & visit) {
      for (int64_t z = firstZ; z < std::min(end, firstZ + depth); ++z)
      {
        for (int64_t y = firstY; y < std::min(shape.ny, firstY + stripRows); ++y)
        {
          visit(y, z);
        }
      }
    });
  });
}

template <typename T>
void
ListPassesOf(Context &        context,
             const Terrain &  terrain,
             const T *        relief,
             int64_t          begin,
             int64_t          end,
             const PassList & list)
{
  constexpr size_t Batch = 1024;
  const Shape &    shape = terrain.shape;
  ForEachStrip(context, shape, begin / shape.Slice(), DivideUp(end, shape.Slice()), [&](const auto & forEachRow) {
    std::vector<Pass> found;
    const auto        flush = [&] {
      if (const uint64_t at = Atomic<Cpu>::Add(list.count, uint64_t{ found.size() });
          at + found.size() <= static_cast<uint64_t>(list.capacity))
      {
        std::copy(found.begin(), found.end(), list.passes + at);
      }
      found.clear();
    };
    forEachRow([&](int64_t y, int64_t z) {
      const int64_t row = IndexOf(shape, { 0, y, z });
      for (int64_t x = std::max<int64_t>(begin - row, 0), stop = std::min(shape.nx, end - row); x < stop; x += 4096)
      {
        HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(ListPassesOfRow<T>)(
          terrain, relief, { x, y, z }, std::min(stop, x + 4096), found);
        if (found.size() >= Batch)
        {
          flush();
        }
      }
    });
    flush();
  });
}

template <typename T>
void
FindFloorsOf(Context & context, const Terrain & terrain, const T * relief, BasinMeasures * measures)
{
  ForEachStrip(context, terrain.shape, 0, terrain.shape.nz, [&](const auto & forEachRow) {
    forEachRow([&](int64_t y, int64_t z) {
      HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(FindFloorsOfRow<T>)(terrain, relief, y, z, measures);
    });
  });
}
} // namespace

void
ListPasses(Cpu cpu, const Terrain & terrain, int64_t begin, int64_t end, const PassList & list)
{
  terrain.relief.Visit(PixelTypes{},
                       [&](const auto * relief) { ListPassesOf(cpu.context, terrain, relief, begin, end, list); });
}

void
FindFloors(Cpu cpu, const Terrain & terrain, BasinMeasures * measures)
{
  terrain.relief.Visit(PixelTypes{},
                       [&](const auto * relief) { FindFloorsOf(cpu.context, terrain, relief, measures); });
}

void
CountVoxels(Cpu cpu, const uint32_t * ids, int64_t count, BasinMeasures * measures)
{
  ParallelRanges(cpu.context, count, 1 << 18, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(CountVoxelsOfRange)(ids, begin, end, measures);
  });
}
} // namespace cudaseg::watershed
#endif
