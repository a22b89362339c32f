// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"
#include "watershed/descent/flow.h"

/** The third stage of the watershed, after plateaus are split: each voxel takes the label of the minimum that its steps
 * lead to. Threads read entries that others are rewriting. That is safe, because every value that an entry ever holds
 * leads to the same minimum. */
namespace cudaseg::watershed
{
/** While pointers jump, an entry above the number of basins is the complement of a voxel's index. */
template <typename TLabel>
CUDASEG_HD constexpr TLabel
PointerTo(int64_t index)
{
  return static_cast<TLabel>(~static_cast<TLabel>(index));
}

template <typename TLabel>
CUDASEG_HD constexpr TLabel
TargetOf(TLabel pointer)
{
  return static_cast<TLabel>(~pointer);
}

/** Labels a voxel by walking down to one that has a label. Minima start with theirs, and all others with 0.
 * The paper writes only the first voxel, which is quadratic in a long valley. A walk longer than `shortWalk` steps
 * therefore labels its whole path. */
template <typename TExecutor, typename TLabel>
CUDASEG_HD void
FollowPath(const Flow & flow, TLabel * labels, int64_t index, int shortWalk)
{
  if (!HasStep(flow.codes[index]))
  {
    return;
  }
  int64_t steps = 0;
  TLabel  label = Atomic<TExecutor>::Load(labels + index);
  for (int64_t at = index; label == 0; ++steps)
  {
    at += flow.Offset(flow.codes[at]);
    label = Atomic<TExecutor>::Load(labels + at);
  }
  Atomic<TExecutor>::Store(labels + index, label);
  for (int64_t at = index, left = steps > shortWalk ? steps - 1 : 0; left > 0; --left)
  {
    at += flow.Offset(flow.codes[at]);
    Atomic<TExecutor>::Store(labels + at, label);
  }
}
} // namespace cudaseg::watershed
