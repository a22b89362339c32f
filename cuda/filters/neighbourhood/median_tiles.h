// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/median.h"
#include "filters/neighbourhood/median_network.h"

/** The CPU's median works tile by tile, by median_square.h, median_network.h or median_histogram.h. */
namespace cudaseg::neighbourhood
{
/** A network's slot: long enough to pay for decoding a step, and short enough that all stay in the nearest cache. */
inline constexpr int32_t SlotBytes = 256;

template <typename TKey>
inline constexpr int32_t SlotLength = SlotBytes / sizeof(TKey);

/** The part of the CPU's median that depends on the pixel type and the instruction set. */
template <typename TKey>
struct MedianRoutines
{
  void (*toKeys)(const void * pixels, int64_t first, int64_t count, TKey * keys);
  void (*fromKeys)(const TKey * keys, int64_t count, void * pixels, int64_t first);

  /** Reads a slot's length at each of the offsets `rows` in `box`, and writes one to `medians`. */
  void (*runNetwork)(const MedianNetwork &        network,
                     const std::vector<int64_t> & rows,
                     const TKey *                 box,
                     TKey *                       slots,
                     TKey *                       medians);
  int64_t lanes;
};

/** Finds the medians by a network or by a histogram, whichever is faster for the box. */
template <typename TKey>
void
FilterTiles(Context & context, const MedianProblem & problem, const MedianRoutines<TKey> & routines);
} // namespace cudaseg::neighbourhood
