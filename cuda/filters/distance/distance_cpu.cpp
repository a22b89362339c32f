// SPDX-License-Identifier: Apache-2.0
#include "filters/distance/sequence.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/distance/distance_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::distance::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

using D = hn::CappedTag<float, 16>;
using Vector = hn::Vec<D>;

/** Lines are taken this many side by side, so that whole cache lines are used. */
constexpr int64_t StripWidth = 64;

/** The first x from `from` on whose bit, after `flip`, is set; or nx. */
HWY_INLINE int64_t
NextBit(const uint32_t * words, int64_t nx, int64_t from, uint32_t flip)
{
  for (uint32_t wanted = ~0U << (from & 31); from < nx; from = (from | 31) + 1, wanted = ~0U)
  {
    if (const uint32_t bits = (words[from >> 5] ^ flip) & wanted; bits != 0)
    {
      return std::min(nx, (from & ~int64_t{ 31 }) + LowestBit(bits));
    }
  }
  return nx;
}

/** Fills a row gap by gap. Each store may run on by a vector, into what is written next, but not past `end`. */
HWY_INLINE void
AlongRow(const uint32_t * words, int64_t nx, const float * squares, float * row, const float * end)
{
  const D    d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto store = [&](Vector values, int64_t x) HWY_ATTR {
    if (HWY_LIKELY(end - row - x >= lanes))
    {
      hn::StoreU(values, d, row + x);
    }
    else
    {
      hn::StoreN(values, d, row + x, static_cast<size_t>(end - row - x));
    }
  };
  for (int64_t gap = 0; gap < nx;)
  {
    const int64_t site = NextBit(words, nx, gap, 0);
    const Vector  noLeft = hn::Set(d, gap == 0 ? NoSite : 0);
    const Vector  noRight = hn::Set(d, site == nx ? NoSite : 0);
    for (int64_t x = gap; x < site; x += lanes)
    {
      store(hn::Min(hn::Max(hn::LoadU(d, squares + (x - gap + 1)), noLeft),
                    hn::Max(hn::LoadU(d, squares + (x - site)), noRight)),
            x);
    }
    gap = NextBit(words, nx, site, ~0U);
    for (int64_t x = site; x < gap; x += lanes)
    {
      store(hn::Zero(d), x);
    }
  }
}

void
AlongAllRows(Context & context, const BitImage & sites, const Shape & shape, const float * squares, float * output)
{
  ParallelRanges(context, shape.Rows(), DivideUp(1 << 19, shape.nx), [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t row = begin; row < end; ++row)
    {
      AlongRow(sites.words + row * sites.grid.nx, shape.nx, squares, output + row * shape.nx, output + end * shape.nx);
    }
  });
}

/** One vector of lines. Each array holds a vector for each of its items. */
struct Lines
{
  float *       values;
  float *       blockLeast;
  float *       groupLeast;
  int64_t       groups;
  const float * squares;

  void
  FindLeast() const
  {
    const D    d;
    const auto reduce = [&](const float * from, float * to, int64_t count) HWY_ATTR {
      static_assert(BlockSize == GroupBlocks);
      for (int64_t i = 0; i < count; ++i)
      {
        Vector least = At(from, i * BlockSize);
        for (int j = 1; j < BlockSize; ++j)
        {
          least = hn::Min(least, At(from, i * BlockSize + j));
        }
        hn::Store(least, d, to + i * hn::Lanes(d));
      }
    };
    reduce(values, blockLeast, groups * GroupBlocks);
    reduce(blockLeast, groupLeast, groups);
  }

  /** Writes the results of the block that starts at `at`. */
  HWY_INLINE void
  Solve(int64_t at, float * results) const
  {
    const D       d;
    const int64_t own = at / GroupSize;
    Vector        limit = hn::Set(d, FLT_MAX); // No result of the block is above it.
    const auto    mayWin = [&](Vector bound) HWY_ATTR { return !hn::AllFalse(d, hn::Le(bound, limit)); };
    const auto    plus = [&](const float * array, int64_t i, int64_t step)
                           HWY_ATTR { return hn::Add(At(array, i), hn::Set(d, squares[step])); };
    const auto    inReach = [&](int64_t group) HWY_ATTR {
      if (group < 0 || group >= groups || !mayWin(hn::Set(d, squares[NearestStep(at, group * GroupSize, GroupSize)])))
      {
        return false;
      }
      limit = hn::Min(limit, plus(groupLeast, group, FarthestStep(at, group * GroupSize, GroupSize)));
      return true;
    };
    const auto forBlocksOf = [&](int64_t group, const auto & function) HWY_ATTR {
      if (mayWin(plus(groupLeast, group, NearestStep(at, group * GroupSize, GroupSize))))
      {
        for (int i = 0; i < GroupBlocks; ++i)
        {
          const int64_t block = group * GroupBlocks + i;
          function(block, std::abs(block * BlockSize - at));
        }
      }
    };
    const auto tighten = [&](int64_t block, int64_t apart)
                           HWY_ATTR { limit = hn::Min(limit, plus(blockLeast, block, apart + BlockSize - 1)); };

    forBlocksOf(own, tighten);
    int64_t first = own;
    int64_t last = own;
    for (bool back = true, on = true; back || on;)
    {
      back = back && inReach(first - 1);
      on = on && inReach(last + 1);
      first -= back ? 1 : 0;
      last += on ? 1 : 0;
    }
    for (int64_t group = first; group <= last; ++group)
    {
      if (group != own)
      {
        forBlocksOf(group, tighten);
      }
    }

    // Named one by one, because vectors of scalable size cannot be put in an array.
    Vector r0 = hn::Set(d, NoSite), r1 = r0, r2 = r0, r3 = r0, r4 = r0, r5 = r0, r6 = r0, r7 = r0;
    for (int64_t group = first; group <= last; ++group)
    {
      uint32_t chosen = 0;
      forBlocksOf(group, [&](int64_t block, int64_t apart) HWY_ATTR {
        const bool tried = mayWin(plus(blockLeast, block, std::max<int64_t>(apart - (BlockSize - 1), 0)));
        chosen |= uint32_t{ tried } << (block - group * GroupBlocks);
      });
      for (; chosen != 0; chosen &= chosen - 1)
      {
        const int64_t from = group * GroupSize + LowestBit(chosen) * BlockSize;
        const float * steps = squares + (at - from);
        HWY_UNROLL(8)
        for (int j = 0; j < BlockSize; ++j)
        {
          const Vector value = At(values, from + j);
          r0 = hn::Min(r0, hn::Add(value, hn::Set(d, steps[0 - j])));
          r1 = hn::Min(r1, hn::Add(value, hn::Set(d, steps[1 - j])));
          r2 = hn::Min(r2, hn::Add(value, hn::Set(d, steps[2 - j])));
          r3 = hn::Min(r3, hn::Add(value, hn::Set(d, steps[3 - j])));
          r4 = hn::Min(r4, hn::Add(value, hn::Set(d, steps[4 - j])));
          r5 = hn::Min(r5, hn::Add(value, hn::Set(d, steps[5 - j])));
          r6 = hn::Min(r6, hn::Add(value, hn::Set(d, steps[6 - j])));
          r7 = hn::Min(r7, hn::Add(value, hn::Set(d, steps[7 - j])));
        }
      }
    }
    const size_t lanes = hn::Lanes(d);
    hn::Store(r0, d, results);
    hn::Store(r1, d, results + lanes);
    hn::Store(r2, d, results + 2 * lanes);
    hn::Store(r3, d, results + 3 * lanes);
    hn::Store(r4, d, results + 4 * lanes);
    hn::Store(r5, d, results + 5 * lanes);
    hn::Store(r6, d, results + 6 * lanes);
    hn::Store(r7, d, results + 7 * lanes);
  }

  static HWY_INLINE Vector
  At(const float * array, int64_t i)
  {
    return hn::Load(D(), array + i * static_cast<int64_t>(hn::Lanes(D())));
  }
};

/** Finish::operator() for a vector, whose signs are the low bits of `negative`. */
HWY_INLINE Vector
Finished(Vector squares, bool squared, uint64_t negative)
{
  const D      d;
  const auto   negate = hn::LoadMaskBits(d, reinterpret_cast<const uint8_t *>(&negative));
  const Vector finite = hn::Min(squares, hn::Set(d, FLT_MAX));
  if (squared)
  {
    return hn::IfThenElse(hn::And(negate, hn::Eq(finite, squares)), hn::Neg(finite), finite);
  }
  const Vector root = hn::Sqrt(finite);
  return hn::IfThenElse(negate, hn::Neg(root), root);
}

/** Floats of scratch for each line of a strip. */
int64_t
ScratchPerLine(const Pass & pass)
{
  return DivideUp(pass.size, GroupSize) * (GroupSize + GroupBlocks + 1);
}

void
AcrossStrip(const float *  input,
            float *        output,
            int64_t        nx,
            const Pass     pass,
            const Finish & finish,
            int64_t        firstRow,
            int64_t        firstX,
            float *        scratch)
{
  const D       d;
  const auto    lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t groups = DivideUp(pass.size, GroupSize);
  const int64_t width = std::min(StripWidth, nx - firstX);
  const int64_t perLine = ScratchPerLine(pass);
  const int64_t stride = pass.rowStep * nx;
  input += firstRow * nx + firstX;
  output += firstRow * nx + firstX;

  for (int64_t i = 0; i < groups * GroupSize; ++i)
  {
    for (int64_t x = 0; x < width; x += lanes)
    {
      if (i + 16 < pass.size)
      {
        hwy::Prefetch(input + (i + 16) * stride + std::min(x + lanes, width) - 1);
      }
      // Lanes beyond the row hold 0, which settles them at once.
      const Vector values = i >= pass.size       ? hn::Set(d, NoSite)
                            : x + lanes <= width ? hn::LoadU(d, input + i * stride + x)
                                                 : hn::LoadN(d, input + i * stride + x, static_cast<size_t>(width - x));
      hn::Store(values, d, scratch + x * perLine + i * lanes);
    }
  }
  const auto linesAt = [&](int64_t x) HWY_ATTR {
    float * values = scratch + x * perLine;
    float * blockLeast = values + groups * GroupSize * lanes;
    return Lines{ values, blockLeast, blockLeast + groups * GroupBlocks * lanes, groups, pass.squares };
  };
  for (int64_t x = 0; x < width; x += lanes)
  {
    linesAt(x).FindLeast();
  }

  HWY_ALIGN float results[BlockSize * hn::MaxLanes(D())];
  for (int64_t at = 0; at < pass.size; at += BlockSize)
  {
    for (int64_t x = 0; x < width; x += lanes)
    {
      linesAt(x).Solve(at, results);
      for (int64_t i = at; i < std::min(at + BlockSize, pass.size); ++i)
      {
        Vector result = Lines::At(results, i - at);
        if (pass.isLast)
        {
          const int64_t word = (firstRow + i * pass.rowStep) * finish.background.grid.nx + ((firstX + x) >> 5);
          result = Finished(result, finish.squared, finish.Negative(word) >> (x & 31));
        }
        if (x + lanes <= width)
        {
          hn::StoreU(result, d, output + i * stride + x);
        }
        else
        {
          hn::StoreN(result, d, output + i * stride + x, static_cast<size_t>(width - x));
        }
      }
    }
  }
}

void
AcrossAllRows(Context &      context,
              const float *  input,
              float *        output,
              int64_t        nx,
              const Pass &   pass,
              const Finish & finish)
{
  const int64_t strips = DivideUp(nx, StripWidth);
  const int64_t lines = std::min(StripWidth, DivideUp(nx, 16) * 16);
  ParallelRanges(context, pass.sheets * strips, DivideUp(2048, pass.size), [&](int64_t begin, int64_t end) {
    const Block scratch(HostPlace, lines * ScratchPerLine(pass) * sizeof(float));
    for (int64_t i = begin; i < end; ++i)
    {
      const int64_t row = i / strips * pass.sheetStep;
      AcrossStrip(input, output, nx, pass, finish, row, i % strips * StripWidth, static_cast<float *>(scratch.Data()));
    }
  });
}
} // namespace cudaseg::distance::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::distance
{
HWY_EXPORT(AlongAllRows);
HWY_EXPORT(AcrossAllRows);

void
AlongRows(Cpu cpu, const BitImage & sites, const Shape & shape, const float * squares, float * output)
{
  HWY_DYNAMIC_DISPATCH(AlongAllRows)(cpu.context, sites, shape, squares, output);
}

void
AcrossRows(Cpu cpu, const float * input, float * output, int64_t nx, const Pass & pass, const Finish & finish)
{
  HWY_DYNAMIC_DISPATCH(AcrossAllRows)(cpu.context, input, output, nx, pass, finish);
}

void
Run(Cpu cpu, const Problem & problem)
{
  RunPhases(cpu, problem);
}
} // namespace cudaseg::distance
#endif
