// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/frame.h"
#include "cudaseg/runtime/executor.h"
#include "ray_tracing/tracking/samples.h"

namespace cudaseg::ray_tracing
{
/** Looks are summed as whole numbers of these parts of a tolerance, so the order of the threads does not matter. */
inline constexpr float PartsOfTolerance = 64;

/** Sums over some samples. Those of looks are signed, in two's complement. */
struct SampleSums
{
  uint64_t samples;
  uint64_t looks[Look::Channels];

  /** The mean of a channel, in tolerances. */
  float
  Mean(int channel) const
  {
    return static_cast<float>(static_cast<int64_t>(looks[channel])) / static_cast<float>(samples) / PartsOfTolerance;
  }
};

/** The samples of a region. Their looks are counted from Comparison::origin. */
struct RegionSums
{
  SampleSums sums;
  uint64_t   x, y;
};

/** The samples of a region that lie on an earlier track, with the changes of their looks. It is a slot of a hash table.
 */
struct Overlap
{
  uint64_t   key; ///< It is 0 in a free slot.
  SampleSums sums;

  CUDASEG_HD static uint64_t
  KeyOf(uint32_t region, uint32_t track)
  {
    return uint64_t{ region } << 32U | track;
  }
  uint32_t
  Region() const
  {
    return static_cast<uint32_t>(key >> 32U);
  }
  uint32_t
  Track() const
  {
    return static_cast<uint32_t>(key);
  }
};

/** The samples of two frames. Each has two layers, one after the other: its regions, and then the lost tracks that last
 * lay in each place. */
struct FramePair
{
  Lattice        lattice;
  Motion         motion;
  const Sample * earlier;
  Sample *       present;
};

/** The steps of tracking that touch pixels or samples, whose arrays are all in the executor's memory. rules.h has their
 * bodies, which tracking_cpu.cpp and tracking.cu compile. */
template <typename TExecutor>
struct TrackingSteps
{
  /** Writes the first layer of the samples, and the cells of their thumbnail. */
  static void
  TakeSamples(TExecutor        executor,
              const RayFrame & frame,
              ConstPixels      labels,
              const Lattice &  lattice,
              Sample *         samples,
              Cell *           cells);

  /** Adds to the sums of each region, which are counted from region 1. */
  static void
  SumRegions(TExecutor          executor,
             const Lattice &    lattice,
             const Sample *     samples,
             const Comparison & comparison,
             RegionSums *       sums);

  /** Adds to a table whose number of slots is a power of two. If it is too full, the key of one further slot is set. */
  static void
  SumOverlaps(TExecutor          executor,
              const FramePair &  pair,
              const Comparison & comparison,
              Overlap *          table,
              uint32_t           slots);

  /** Writes the second layer. `renumbered` has the present number of each earlier track that is lost, or else 0. */
  static void
  CarryLostTracks(TExecutor executor, const FramePair & pair, const uint32_t * renumbered);

  /** Replaces each label by its entry in `replacements`. */
  static void
  Relabel(TExecutor executor, Pixels labels, int64_t count, const uint64_t * replacements);
};
} // namespace cudaseg::ray_tracing
