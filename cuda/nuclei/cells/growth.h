// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/painting/drawing.h"

/** The part of painting cells that runs on either back end. It finds the nearest label in each column, and then the
 * nearest of those along each row. */
namespace cudaseg::nuclei
{
/** The work for one piece of the image, in a context's memory. A key has a cost in its high half and a nucleus in its
 * low half, so the least key is that of the nearest nucleus, and of several the first. */
struct Growth
{
  Box              piece;
  Box              around; ///< The piece and its margin, within the image.
  const uint32_t * nuclei; ///< The labels of `around`, which count from 1.
  uint64_t *       keys;   ///< Room for the rows of the piece, each as wide as `around`.
  const uint32_t * costsX;
  const uint32_t * costsY;
  int64_t          reachX;
  int64_t          reachY;
  uint32_t         limit;

  Box      box; ///< What `labels` covers.
  void *   labels;
  int      labelBytes;
  uint64_t firstLabel; ///< What nucleus 1 becomes.

  /** A key that is greater than that of any nucleus within the limit. */
  CUDASEG_HD uint64_t
  Beyond() const
  {
    return uint64_t{ limit + 1 } << 32U;
  }

  /** Gives each pixel in a column of `around` the key of the nearest nucleus in that column. */
  CUDASEG_HD void
  SweepColumn(int64_t column) const
  {
    for (int pass = 0; pass < 2; ++pass) // It goes down, and then up.
    {
      uint32_t nucleus = 0;
      int64_t  steps = 0;
      for (int64_t i = 0; i < around.height; ++i)
      {
        const int64_t  row = pass == 0 ? i : around.height - 1 - i;
        const uint32_t here = nuclei[row * around.width + column];
        nucleus = here != 0 ? here : nucleus;
        steps = here != 0 ? 0 : steps + 1;
        if (const int64_t y = around.y + row - piece.y; y >= 0 && y < piece.height)
        {
          const uint64_t key = nucleus != 0 && steps <= reachY ? uint64_t{ costsY[steps] } << 32U | nucleus : Beyond();
          uint64_t &     kept = keys[y * around.width + column];
          kept = pass == 0 ? key : Min(kept, key);
        }
      }
    }
  }

  /** Labels a pixel of the piece, if a nucleus is near enough. */
  CUDASEG_HD void
  Label(int64_t index) const
  {
    const int64_t    x = piece.x + index % piece.width;
    const int64_t    y = piece.y + index / piece.width;
    const int64_t    column = x - around.x;
    const uint64_t * row = keys + (y - piece.y) * around.width;
    uint64_t         best = row[column];
    for (int64_t steps = 1; steps <= reachX && uint64_t{ costsX[steps] } << 32U < best; ++steps)
    {
      // Past the image's edge it meets the last column again, at a higher cost, which changes nothing.
      const uint64_t nearer = Min(row[Max<int64_t>(column - steps, 0)], row[Min(column + steps, around.width - 1)]);
      best = Min(best, nearer + (uint64_t{ costsX[steps] } << 32U));
    }
    if (best < Beyond())
    {
      StoreLabel(labels, labelBytes, (y - box.y) * box.width + x - box.x, firstLabel - 1 + (best & UINT32_MAX));
    }
  }
};

/** `maybeAbsent` holds the pixels of the piece, unless none can be absent. */
template <typename TExecutor>
void
GrowOn(TExecutor executor, const Growth & growth, const std::optional<Reading> & maybeAbsent)
{
  const Buffer<uint8_t> buffer(executor.context, maybeAbsent ? growth.piece.Count() : 0);
  uint8_t * const       present = maybeAbsent ? buffer.Data() : nullptr;
  if (maybeAbsent)
  {
    maybeAbsent->Visit([&](const auto & source) { MarkPresent(executor, source, present); });
  }
  ForEachCostly<64>(executor, "cells: columns", growth.around.width, [=] CUDASEG_LAMBDA(int64_t column) {
    growth.SweepColumn(column);
  });
  ForEach(executor, "cells: rows", growth.piece.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    if (present == nullptr || present[i] != 0)
    {
      growth.Label(i);
    }
  });
}

void
Grow(Context & context, const Growth & growth, const std::optional<Reading> & maybeAbsent);

void
Grow(Cpu cpu, const Growth & growth, const std::optional<Reading> & maybeAbsent);
void
Grow(Gpu gpu, const Growth & growth, const std::optional<Reading> & maybeAbsent);
} // namespace cudaseg::nuclei
