// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/bits.h"
#include "cudaseg/primitives/for_each.h"
#include "cudaseg/primitives/scan.h"
#include "cudaseg/primitives/union_find.h"

namespace cudaseg
{
struct EverySet
{
  CUDASEG_HD bool
  operator()(int64_t /* root */) const
  {
    return true;
  }
};

/** Makes each member a set of its own. */
template <typename TExecutor, typename TIndex>
void
StartSets(TExecutor executor, TIndex * parent, int64_t members)
{
  ForEach(executor, "sets: start", members, [=] CUDASEG_HD(int64_t i) { parent[i] = static_cast<TIndex>(i); });
}

/** Makes every member point at its root. */
template <typename TExecutor, typename TIndex>
void
FlattenSets(TExecutor executor, TIndex * parent, int64_t members)
{
  ForEach(executor, "sets: flatten", members, [=] CUDASEG_HD(int64_t i) {
    UnionFind<TExecutor, TIndex>{ parent }.Flatten(static_cast<TIndex>(i));
  });
}

/** Replaces each member's parent by the rank, from 1, of its root among the roots that `counts`, and returns how many
 * do. The members of other sets get no meaningful number. The scratch arrays have one element for every 32 members, and
 * `rootsBefore` one more. */
template <typename TExecutor, typename TIndex, typename TCounts = EverySet>
uint64_t
NumberSets(TExecutor  executor,
           TIndex *   parent,
           int64_t    members,
           uint32_t * roots,
           TIndex *   rootsBefore,
           TCounts    counts = {})
{
  const int64_t groups = DivideUp(members, 32);
  FlattenSets(executor, parent, members);
  ForEach(executor, "sets: find roots", groups + 1, [=] CUDASEG_HD(int64_t group) {
    uint32_t bits = 0;
    for (int64_t i = group * 32; i < group * 32 + 32 && i < members; ++i)
    {
      bits |= uint32_t{ parent[i] == static_cast<TIndex>(i) && counts(i) } << (i % 32);
    }
    if (group < groups)
    {
      roots[group] = bits;
    }
    rootsBefore[group] = static_cast<TIndex>(CountBits(bits));
  });
  ExclusiveScan(executor, rootsBefore, groups + 1);
  ForEach(executor, "sets: number", members, [=] CUDASEG_HD(int64_t i) {
    const TIndex root = parent[i];
    parent[i] = rootsBefore[root / 32] +
                static_cast<TIndex>(CountBits(roots[root / 32] & BitsThrough(static_cast<int>(root % 32))));
  });
  return executor.context.Read(rootsBefore + groups);
}
} // namespace cudaseg
