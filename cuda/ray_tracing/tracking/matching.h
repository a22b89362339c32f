// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/tracking/steps.h"

#include <vector>

/** Decides, on the host, which earlier track each region continues. */
namespace cudaseg::ray_tracing
{
/** A label, and its region as that was last seen. */
struct Track
{
  uint64_t label;
  uint64_t firstFrame;
  uint64_t lastFrame;
  float    samples;
  float    x, y; ///< The centre, in samples.
  Look     look; ///< The mean.
};

struct Evidence
{
  const std::vector<Track> &   tracks;
  const std::vector<Track> &   regions;  ///< Those of the present frame, which have no labels yet.
  const std::vector<Overlap> & overlaps; ///< In any order.
  const Lattice &              lattice;
  const Motion &               motion;
  const Comparison &           comparison;
};

/** For each region, the number of its track from 1, or 0 if it is new. No track is given twice, and only those that are
 * `isAvailable` are given at all. */
std::vector<uint32_t>
MatchRegions(const Evidence & evidence, std::vector<bool> isAvailable);
} // namespace cudaseg::ray_tracing
