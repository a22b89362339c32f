// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/tracking/matching.h"
#include "ray_tracing/tracking/motion.h"

namespace cudaseg::ray_tracing
{
/** When a track is forgotten. */
struct Expiry
{
  uint64_t maximumGap;
  uint64_t largestLabel;
};

/** What a tracker keeps of a frame. Its samples stay in the memory of the context that made them. The functions are in
 * the order in which a frame needs them. */
struct FrameMemory
{
  FrameMemory(Context & context, const RayFrame & frame, const Lattice & onLattice, uint64_t number);

  /** Samples a frame that has the labels 1 .. `regions`. Makes its thumbnail, and a track without a label for each. */
  void
  TakeSamples(Context & context, const RayFrame & frame, ConstPixels labels, uint64_t regions);

  /** Whether another frame has the same size and kind. */
  bool
  IsComparableWith(const FrameMemory & other) const;

  /** Gives the regions the labels of the earlier tracks that they continue, and appends the tracks that are lost. */
  void
  ContinueTracks(Context & context, const FrameMemory & earlier, const Alignment & alignment, const Expiry & expiry);

  /** Takes the place of ContinueTracks for a frame that continues no other. */
  void
  StartAfresh(Context & context) const;

  /** Replaces the labels 1 .. `regions` by those of their tracks, and waits for the device. */
  void
  WriteLabels(Context & context, uint64_t regions, Pixels labels);

  Sample *
  Samples() const
  {
    return static_cast<Sample *>(block.Data());
  }

  uint64_t           frameNumber;
  Lattice            lattice;
  int                bands;
  bool               hasDepth;
  Block              block; ///< The two layers of FramePair.
  Thumbnail          thumbnail;
  std::vector<Track> tracks; ///< The frame's regions in the tracer's order, and then the lost tracks.

private:
  Block m_Fetched; ///< The earlier frame's samples while they are in use, if they lay in another place.
};
} // namespace cudaseg::ray_tracing
