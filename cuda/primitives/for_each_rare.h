// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "primitives/bits.h"

#include <cstring>

namespace cudaseg
{
/** Calls `visit(i)` for those of `first` .. `end` - 1 for which `isWanted(i)` holds, in no stated order. It suits a
 * test that is cheap, has no branch and is mostly false, because the CPU then applies it to whole vectors. */
template <int64_t TGrain = 65536, typename TIsWanted, typename TVisit>
void
ForEachRare(Cpu cpu,
            const char * /* name */,
            int64_t           first,
            int64_t           end,
            const TIsWanted & isWanted,
            const TVisit &    visit)
{
  ParallelRanges(cpu.context, end - first, TGrain, [&](int64_t from, int64_t to) {
    constexpr int   Span = 32;
    const TIsWanted test = isWanted; // Stores through byte pointers cannot alias these copies.
    const TVisit    local = visit;
    int64_t         i = first + from;
    for (; i + Span <= first + to; i += Span)
    {
      uint8_t flags[Span];
      for (int k = 0; k < Span; ++k)
      {
        flags[k] = test(i + k) ? 1 : 0;
      }
      uint64_t words[Span / 8];
      std::memcpy(words, flags, Span);
      uint32_t bits = 0;
      for (int k = 0; k < Span / 8; ++k) // The product gathers the lowest bit of each byte in the top byte.
      {
        bits |= static_cast<uint32_t>(words[k] * 0x0102040810204080 >> 56) << 8 * k;
      }
      for (; bits != 0; bits &= bits - 1)
      {
        local(i + LowestBit(bits));
      }
    }
    for (; i < first + to; ++i)
    {
      if (test(i))
      {
        local(i);
      }
    }
  });
}

namespace detail
{
template <typename TIsWanted, typename TVisit>
struct VisitIfWanted
{
  int64_t   first;
  TIsWanted isWanted;
  TVisit    visit;

  CUDASEG_HD void
  operator()(int64_t item) const
  {
    if (isWanted(first + item))
    {
      visit(first + item);
    }
  }
};
} // namespace detail

template <int64_t TGrain = 65536, typename TExecutor, typename TIsWanted, typename TVisit>
void
ForEachRare(TExecutor         gpu,
            const char *      name,
            int64_t           first,
            int64_t           end,
            const TIsWanted & isWanted,
            const TVisit &    visit)
{
  ForEach(gpu, name, end - first, detail::VisitIfWanted<TIsWanted, TVisit>{ first, isWanted, visit });
}
} // namespace cudaseg
