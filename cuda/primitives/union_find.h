// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"

namespace cudaseg
{
/** Disjoint sets that any number of threads may unite at once. A set's root is its smallest member, whatever the order.
 *
 * The races are safe because a parent only ever falls, to another member of the same set: a stale read costs a step. */
template <typename TExecutor, typename TIndex>
struct UnionFind
{
  TIndex * parent; ///< Starts as parent[i] = i.

  CUDASEG_HD TIndex
  Find(TIndex member) const
  {
    TIndex up = Atomic<TExecutor>::Load(parent + member);
    while (up != member)
    {
      const TIndex above = Atomic<TExecutor>::Load(parent + up);
      if (above != up)
      {
        Atomic<TExecutor>::Min(parent + member, above);
      }
      member = up;
      up = above;
    }
    return member;
  }

  CUDASEG_HD void
  Unite(TIndex a, TIndex b) const
  {
    for (a = Find(a), b = Find(b); a != b; a = Find(a), b = Find(b))
    {
      const TIndex high = a < b ? b : a;
      if (Atomic<TExecutor>::CompareAndSwap(parent + high, high, a < b ? a : b) == high)
      {
        return;
      }
    }
  }

  /** Makes the member point at its root. Only once all unions are done. */
  CUDASEG_HD void
  Flatten(TIndex member) const
  {
    const TIndex root = Find(member);
    if (Atomic<TExecutor>::Load(parent + member) != root)
    {
      Atomic<TExecutor>::Min(parent + member, root);
    }
  }
};

/** The end of a chain of links, which is linked to itself. It shortens the way for other threads, which is safe in any
 * order because every value that a link ever holds leads to the same end. */
template <typename TExecutor>
CUDASEG_HD uint32_t
FollowLinks(uint32_t * links, uint32_t at)
{
  for (uint32_t next = 0; (next = Atomic<TExecutor>::Load(links + at)) != at;)
  {
    const uint32_t beyond = Atomic<TExecutor>::Load(links + next);
    if (beyond != next)
    {
      Atomic<TExecutor>::Store(links + at, beyond);
    }
    at = beyond;
  }
  return at;
}
} // namespace cudaseg
