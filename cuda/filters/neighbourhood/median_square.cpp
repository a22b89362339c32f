// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/median_square.h"
#include "filters/packing/packing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/neighbourhood/median_square.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::neighbourhood::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** A vector of keys. It is the compiler's own, because Highway's cannot be put in an array on every processor. */
template <typename TKey>
struct Keys
{
  static constexpr size_t Lanes = hn::MaxLanes(hn::CappedTag<TKey, SquareSlackBytes / sizeof(TKey)>());
  typedef TKey Raw __attribute__((vector_size(Lanes * sizeof(TKey)))); // NOLINT(modernize-use-using): GCC needs it.
  Raw          raw;
};

template <typename V>
HWY_INLINE V
Least(const V & a, const V & b)
{
  return { a.raw < b.raw ? a.raw : b.raw };
}

template <typename V>
HWY_INLINE V
Greatest(const V & a, const V & b)
{
  return { a.raw > b.raw ? a.raw : b.raw };
}

/** Batcher's odd-even merge of two sorted lists, whose items lie VStep apart. The compiler unrolls it, and leaves out
 * the comparisons whose results are not used. */
template <int VFirst, int VSecond, int VStep = 1, typename V>
HWY_INLINE void
Merge(const V * first, const V * second, V * merged)
{
  if constexpr (VFirst == 0 || VSecond == 0)
  {
    for (int i = 0; i < VFirst + VSecond; ++i)
    {
      merged[i] = (VFirst == 0 ? second : first)[i * VStep];
    }
  }
  else if constexpr (VFirst == 1 && VSecond == 1)
  {
    merged[0] = Least(*first, *second);
    merged[1] = Greatest(*first, *second);
  }
  else
  {
    constexpr int odds = VFirst / 2 + VSecond / 2;
    constexpr int evens = VFirst + VSecond - odds;
    V             even[evens];
    V             odd[odds];
    Merge<(VFirst + 1) / 2, (VSecond + 1) / 2, 2 * VStep>(first, second, even);
    Merge<VFirst / 2, VSecond / 2, 2 * VStep>(
      VFirst > 1 ? first + VStep : first, VSecond > 1 ? second + VStep : second, odd);
    merged[0] = even[0];
    merged[odds + evens - 1] = evens > odds ? even[evens - 1] : odd[odds - 1];
    constexpr int pairs = std::min(odds, evens - 1);
    HWY_UNROLL(16)
    for (int i = 0; i < pairs; ++i)
    {
      merged[2 * i + 1] = Least(odd[i], even[i + 1]);
      merged[2 * i + 2] = Greatest(odd[i], even[i + 1]);
    }
  }
}

/** Sorts the keys of VRows rows and VColumns columns from `x` on, for a vector of boxes. */
template <int VRows, int VColumns, typename TKey>
HWY_INLINE void
SortBox(const TKey * const * rows, int64_t x, Keys<TKey> * sorted)
{
  if constexpr (VRows * VColumns == 1)
  {
    std::memcpy(&sorted->raw, rows[0] + x, sizeof(sorted->raw));
  }
  else
  {
    constexpr int upperRows = VRows > 1 ? VRows / 2 : 1;
    constexpr int leftColumns = VRows > 1 ? VColumns : VColumns / 2;
    constexpr int firsts = upperRows * leftColumns;
    Keys<TKey>    first[firsts];
    Keys<TKey>    second[VRows * VColumns - firsts];
    SortBox<upperRows, leftColumns>(rows, x, first);
    if constexpr (VRows > 1)
    {
      SortBox<VRows - upperRows, VColumns>(rows + upperRows, x, second);
    }
    else
    {
      SortBox<1, VColumns - leftColumns>(rows, x + leftColumns, second);
    }
    Merge<firsts, VRows * VColumns - firsts>(first, second, sorted);
  }
}

/** The median of a box, from the sorted keys of all its rows but one. Each way to take the lower half from the two
 * lists gives a greatest key, and the median is the least of those. */
template <int VSide, typename TKey>
HWY_INLINE void
FinishBox(const Keys<TKey> * others, const TKey * const * row, int64_t x, TKey * medians)
{
  constexpr int middle = VSide * VSide / 2;
  Keys<TKey>    own[VSide];
  SortBox<1, VSide>(row, x, own);
  Keys<TKey> median = others[middle];
  HWY_UNROLL(8)
  for (int taken = 1; taken <= VSide; ++taken)
  {
    median = Least(median, Greatest(others[middle - taken], own[taken - 1]));
  }
  std::memcpy(medians + x, &median.raw, sizeof(median.raw));
}

/** Two boxes, one above the other, share all their rows but one, so those are sorted once. */
template <int VSide, typename TKey>
void
FindTwoRows(const void * const * sources, int64_t count, void * upper, void * lower, const Lookahead & lookahead)
{
  constexpr auto lanes = static_cast<int64_t>(Keys<TKey>::Lanes);
  const TKey *   rows[VSide + 1];
  for (int i = 0; i <= VSide; ++i)
  {
    rows[i] = static_cast<const TKey *>(sources[i]);
  }
  for (int64_t next = 0; next < count; next += lanes)
  {
    const int64_t x = std::max<int64_t>(std::min(next, count - lanes), 0);
    Keys<TKey>    shared[(VSide - 1) * VSide];
    if constexpr (sizeof(TKey) > 2) // Narrower pixels arrive soon enough.
    {
      lookahead.Fetch(x, 1);
    }
    SortBox<VSide - 1, VSide>(rows + 1, x, shared);
    FinishBox<VSide>(shared, rows, x, static_cast<TKey *>(upper));
    FinishBox<VSide>(shared, rows + VSide, x, static_cast<TKey *>(lower));
  }
}

SquareRoutine
ChooseSquareRoutine(int64_t side, ElementType type)
{
  SquareRoutine routine = nullptr;
  packing::VisitWidth(
    type, [&](auto zero) { routine = side == 3 ? FindTwoRows<3, decltype(zero)> : FindTwoRows<5, decltype(zero)>; });
  return routine;
}
} // namespace cudaseg::neighbourhood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::neighbourhood
{
HWY_EXPORT(ChooseSquareRoutine);

SquareRoutine
SquareRoutineFor(int64_t side, ElementType type)
{
  return HWY_DYNAMIC_DISPATCH(ChooseSquareRoutine)(side, type);
}
} // namespace cudaseg::neighbourhood
#endif
