// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bits.h"
#include "cudaseg/primitives/for_each.h"
#include "primitives/scan.h"
#include "primitives/union_find.h"

/** The steps before and after a UnionFind is used: starting its sets, and numbering them by their roots. */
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

// Several filters instantiate these loops, so they are named types: nvcc would define a lambda in each object file.
namespace detail
{
template <typename TIndex>
struct StartSet
{
  TIndex * parent;

  CUDASEG_HD void
  operator()(int64_t member) const
  {
    parent[member] = static_cast<TIndex>(member);
  }
};

template <typename TExecutor, typename TIndex>
struct FlattenMember
{
  UnionFind<TExecutor, TIndex> sets;

  CUDASEG_HD void
  operator()(int64_t member) const
  {
    sets.Flatten(static_cast<TIndex>(member));
  }
};

/** For a group of 32 members, writes a bit for each root that counts, and their number. */
template <typename TIndex, typename TCounts>
struct FindRoots
{
  const TIndex * parent;
  int64_t        members;
  uint32_t *     roots;
  TIndex *       rootCounts;
  TCounts        counts;

  CUDASEG_HD void
  operator()(int64_t group) const
  {
    uint32_t bits = 0;
    for (int64_t i = group * 32; i < group * 32 + 32 && i < members; ++i)
    {
      bits |= uint32_t{ parent[i] == static_cast<TIndex>(i) && counts(i) } << (i % 32);
    }
    if (group * 32 < members)
    {
      roots[group] = bits;
    }
    rootCounts[group] = static_cast<TIndex>(CountBits(bits));
  }
};

template <typename TIndex>
struct NumberMember
{
  TIndex *         parent;
  const uint32_t * roots;
  const TIndex *   rootsBefore;

  CUDASEG_HD void
  operator()(int64_t member) const
  {
    const TIndex root = parent[member];
    parent[member] = rootsBefore[root / 32] +
                     static_cast<TIndex>(CountBits(roots[root / 32] & BitsThrough(static_cast<int>(root % 32))));
  }
};
} // namespace detail

/** Makes each member a set of its own. */
template <typename TExecutor, typename TIndex>
void
StartSets(TExecutor executor, TIndex * parent, int64_t members)
{
  ForEach(executor, "sets: start", members, detail::StartSet<TIndex>{ parent });
}

/** Makes every member point at its root. */
template <typename TExecutor, typename TIndex>
void
FlattenSets(TExecutor executor, TIndex * parent, int64_t members)
{
  ForEach(executor, "sets: flatten", members, detail::FlattenMember<TExecutor, TIndex>{ { parent } });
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
  ForEach(executor,
          "sets: find roots",
          groups + 1,
          detail::FindRoots<TIndex, TCounts>{ parent, members, roots, rootsBefore, counts });
  ExclusiveScan(executor, rootsBefore, groups + 1);
  ForEach(executor, "sets: number", members, detail::NumberMember<TIndex>{ parent, roots, rootsBefore });
  return executor.context.Read(rootsBefore + groups);
}
} // namespace cudaseg
