// SPDX-License-Identifier: Apache-2.0
#include "watershed/phases.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "watershed/descent/directions_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::watershed::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

struct Neighbours
{
  int                     count = 0;
  std::array<Code, 26>    steps{};
  std::array<int64_t, 26> offsets{};
  std::array<double, 26>  weights{};
};

/** True in the lanes whose mask byte is not 0. */
template <typename D>
HWY_INLINE auto
LoadInside(D d, const uint8_t * mask)
{
  const hn::RebindToUnsigned<D> du;
  const auto                    bytes = hn::LoadU(hn::Rebind<uint8_t, D>(), mask);
  if constexpr (sizeof(hn::TFromD<D>) == 1)
  {
    return hn::Ne(bytes, hn::Zero(du));
  }
  else
  {
    return hn::RebindMask(d, hn::Ne(hn::PromoteTo(du, bytes), hn::Zero(du)));
  }
}

template <typename D>
HWY_INLINE void
SetExits(D d, hn::Mask<D> isExit, int64_t first, ExitBits exits)
{
  if (const uint64_t bits = hn::BitsFromMask(d, isExit); bits != 0)
  {
    exits.Set<Cpu>(first, static_cast<uint32_t>(bits));
    exits.Set<Cpu>(first + 32, static_cast<uint32_t>(bits >> 32));
  }
}

/** Applies Direction to a span of consecutive voxels, at least a vector long, that all have the same neighbours. TCount
 * is the number of neighbours, or 0 if that is known only at run time. */
template <bool THasMask, int TCount, typename T>
void
DirectionsOfSpan(const T * HWY_RESTRICT       relief,
                 const uint8_t * HWY_RESTRICT mask,
                 Code * HWY_RESTRICT          codes,
                 ExitBits                     exits,
                 int64_t                      begin,
                 int64_t                      end,
                 const Neighbours &           neighbours)
{
  const hn::CappedTag<T, 64>              d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const hn::Rebind<uint8_t, decltype(d)>  d8;
  const auto                              lanes = static_cast<int64_t>(hn::Lanes(d));
  const int                               count = TCount != 0 ? TCount : neighbours.count;
  for (int64_t next = begin; next < end; next += lanes)
  {
    const int64_t i = std::min(next, end - lanes);
    const auto    value = hn::LoadU(d, relief + i);
    auto          lowest = value;
    auto          code = hn::Set(du, Pit);
    auto          hasEqual = hn::MaskFalse(d);
    HWY_UNROLL(26)
    for (int k = 0; k < count; ++k)
    {
      const auto neighbour = hn::LoadU(d, relief + i + neighbours.offsets[k]);
      auto       lower = hn::Lt(neighbour, lowest);
      auto       equal = hn::Eq(neighbour, value);
      if constexpr (THasMask)
      {
        const auto inside = LoadInside(d, mask + i + neighbours.offsets[k]);
        lower = hn::And(lower, inside);
        equal = hn::And(equal, inside);
      }
      hasEqual = hn::Or(hasEqual, equal);
      lowest = hn::IfThenElse(lower, neighbour, lowest);
      code = hn::IfThenElse(hn::RebindMask(du, lower), hn::Set(du, neighbours.steps[k]), code);
    }
    SetExits(d, hn::And(hasEqual, hn::Lt(lowest, value)), i, exits);
    code = hn::IfThenElse(hn::RebindMask(du, hn::And(hasEqual, hn::Eq(lowest, value))), hn::Set(du, Flat), code);
    auto valid = hn::Eq(value, value);
    if constexpr (THasMask)
    {
      valid = hn::And(valid, LoadInside(d, mask + i));
    }
    code = hn::IfThenElse(hn::RebindMask(du, valid), code, hn::Set(du, Masked));
    if constexpr (sizeof(T) == 1)
    {
      hn::StoreU(code, d8, codes + i);
    }
    else
    {
      hn::StoreU(hn::TruncateTo(d8, code), d8, codes + i);
    }
  }
}

template <typename D, typename T>
HWY_INLINE hn::Vec<D>
LoadDoubles(D d, const T * values)
{
  const auto loaded = hn::LoadU(hn::Rebind<T, D>(), values);
  if constexpr (sizeof(T) == 8)
  {
    return loaded;
  }
  else if constexpr (sizeof(T) == 4)
  {
    return hn::PromoteTo(d, loaded);
  }
  else
  {
    return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<int32_t, D>(), loaded));
  }
}

/** Applies SteepestDirection to a span like that of DirectionsOfSpan. */
template <typename T>
void
SteepestDirectionsOfSpan(const T * HWY_RESTRICT       relief,
                         const uint8_t * HWY_RESTRICT mask,
                         Code * HWY_RESTRICT          codes,
                         ExitBits                     exits,
                         int64_t                      begin,
                         int64_t                      end,
                         const Neighbours &           neighbours)
{
  const hn::CappedTag<double, 64>         d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const hn::Rebind<uint8_t, decltype(d)>  d8;
  const auto                              lanes = static_cast<int64_t>(hn::Lanes(d));
  // NaN is neither lower nor equal.
  const auto load = [&](int64_t i) HWY_ATTR {
    const auto values = LoadDoubles(d, relief + i);
    return mask == nullptr ? values : hn::IfThenElse(LoadInside(d, mask + i), values, hn::NaN(d));
  };
  for (int64_t next = begin; next < end; next += lanes)
  {
    const int64_t i = std::min(next, end - lanes);
    const auto    value = load(i);
    auto          steepest = hn::Set(d, -1.0);
    auto          code = hn::Set(du, Pit);
    auto          hasEqual = hn::MaskFalse(d);
    for (int k = 0; k < neighbours.count; ++k)
    {
      const auto neighbour = load(i + neighbours.offsets[k]);
      const auto slope = hn::Mul(hn::Sub(value, neighbour), hn::Set(d, neighbours.weights[k]));
      const auto steeper = hn::And(hn::Lt(neighbour, value), hn::Gt(slope, steepest));
      hasEqual = hn::Or(hasEqual, hn::Eq(neighbour, value));
      steepest = hn::IfThenElse(steeper, slope, steepest);
      code = hn::IfThenElse(hn::RebindMask(du, steeper), hn::Set(du, neighbours.steps[k]), code);
    }
    SetExits(d, hn::And(hasEqual, hn::Le(hn::Zero(d), steepest)), i, exits);
    code =
      hn::IfThenElse(hn::RebindMask(du, hn::And(hasEqual, hn::Lt(steepest, hn::Zero(d)))), hn::Set(du, Flat), code);
    code = hn::IfThenElse(hn::RebindMask(du, hn::Eq(value, value)), code, hn::Set(du, Masked));
    hn::StoreU(hn::TruncateTo(d8, code), d8, codes + i);
  }
}

/** Rows that touch the same faces of the volume form one span. Vectors run through it as if rows had no ends, and the
 * ends are then done again by the rule itself. */
template <typename T>
HWY_FLATTEN void
DirectionsOfLikeRows(const Problem & problem,
                     const Flow &    flow,
                     ExitBits        exits,
                     const T *       relief,
                     int64_t         firstRow,
                     int64_t         endRow)
{
  const uint8_t *               mask = problem.mask;
  const std::optional<Slopes> & slopes = problem.slopes;
  const Shape &                 shape = flow.shape;
  const int64_t                 begin = firstRow * shape.nx + 1;
  const int64_t                 end = endRow * shape.nx - 1;
  const bool vectorise = shape.nx > 2 && end - begin >= static_cast<int64_t>(hn::Lanes(hn::ScalableTag<T>()));
  Voxel      at{ 1, firstRow % shape.ny, firstRow / shape.ny };
  if (vectorise)
  {
    Neighbours neighbours;
    flow.ForEachNeighbour(at, [&](Code step, int64_t offset) {
      neighbours.steps[neighbours.count] = step;
      neighbours.weights[neighbours.count] = slopes ? slopes->Weight(step) : 1;
      neighbours.offsets[neighbours.count++] = offset;
    });
    const auto span = slopes                  ? SteepestDirectionsOfSpan<T>
                      : mask != nullptr       ? DirectionsOfSpan<true, 0, T>
                      : neighbours.count == 6 ? DirectionsOfSpan<false, 6, T>
                                              : DirectionsOfSpan<false, 0, T>;
    span(relief, mask, flow.codes, exits, begin, end, neighbours);
  }
  for (int64_t row = firstRow; row < endRow; ++row)
  {
    for (at.x = 0; at.x < shape.nx; at.x += vectorise ? shape.nx - 1 : 1)
    {
      flow.codes[row * shape.nx + at.x] = slopes ? SteepestDirection<Cpu>(flow, exits, relief, mask, at, *slopes)
                                                 : Direction<Cpu>(flow, exits, relief, mask, at);
    }
    if (++at.y == shape.ny)
    {
      at = { 0, 0, at.z + 1 };
    }
  }
}

void
DirectionsOfRows(const Problem & problem, const Flow & flow, ExitBits exits, int64_t row, int64_t endRow)
{
  const Shape & shape = flow.shape;
  // Short enough that the ends of the rows are still in the cache.
  const int64_t rowsPerSpan = DivideUp(8192, shape.nx);
  while (row < endRow)
  {
    const int64_t place = shape.ny > 1 ? row % shape.ny : row;
    const int64_t last = (shape.ny > 1 ? shape.ny : shape.nz) - 1;
    const int64_t rows = place == 0 || place == last ? 1 : std::min({ last - place, rowsPerSpan, endRow - row });
    problem.relief.Visit(
      PixelTypes{}, [&](const auto * relief) { DirectionsOfLikeRows(problem, flow, exits, relief, row, row + rows); });
    row += rows;
  }
}

void
MarkMinimaOfRows(const Flow & flow, const BitImage & bits, int64_t row, int64_t endRow)
{
  const hn::CappedTag<Code, 32> d;
  const uint32_t                lastWordBits = BitsThrough(static_cast<int>((flow.shape.nx - 1) % 32));
  for (; row < endRow; ++row)
  {
    const Code * codes = flow.codes + row * flow.shape.nx;
    uint32_t *   words = bits.words + row * bits.grid.nx;
    for (int64_t column = 0; column < bits.grid.nx; ++column, codes += 32)
    {
      uint32_t word = 0;
      for (size_t lane = 0; lane < 32; lane += hn::Lanes(d))
      {
        const auto code = hn::LoadU(d, codes + lane);
        word |= static_cast<uint32_t>(
                  hn::BitsFromMask(d, hn::Or(hn::Eq(code, hn::Set(d, Pit)), hn::Eq(code, hn::Set(d, Flat)))))
                << lane;
      }
      words[column] = word;
    }
    words[bits.grid.nx - 1] &= lastWordBits;
  }
}
} // namespace cudaseg::watershed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::watershed
{
HWY_EXPORT(DirectionsOfRows);
HWY_EXPORT(MarkMinimaOfRows);

void
FindDirections(Cpu cpu, const Problem & problem, const Flow & flow, ExitBits exits)
{
  // A task is a strip of rows through several slices, so that each slice of the strip is fetched once, not thrice.
  const Shape & shape = flow.shape;
  const int64_t stripRows = std::min(shape.ny, DivideUp(1 << 15, shape.nx));
  const int64_t depth = DivideUp(1 << 18, stripRows * shape.nx);
  const int64_t strips = DivideUp(shape.ny, stripRows);
  ParallelFor(cpu.context, strips * DivideUp(shape.nz, depth), [&](int64_t task, int) {
    const int64_t y = task % strips * stripRows;
    const int64_t firstZ = task / strips * depth;
    const int64_t endZ = std::min(shape.nz, firstZ + depth);
    const int64_t slices = strips == 1 ? endZ - firstZ : 1;
    for (int64_t z = firstZ; z < endZ; z += slices)
    {
      HWY_DYNAMIC_DISPATCH(DirectionsOfRows)(
        problem, flow, exits, z * shape.ny + y, (z + slices - 1) * shape.ny + std::min(shape.ny, y + stripRows));
    }
  });
}

void
MarkMinima(Cpu cpu, const Flow & flow, const BitImage & bits)
{
  ParallelRanges(cpu.context, flow.shape.Rows(), DivideUp(1 << 18, flow.shape.nx), [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(MarkMinimaOfRows)(flow, bits, begin, end);
  });
}
} // namespace cudaseg::watershed
#endif
