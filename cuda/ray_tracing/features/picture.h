// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/constants.h"
#include "ray_tracing/grid.h"

/** The working images that the first stage makes from a frame and all later stages read, and the limits that go with
 * them. A hole is a pixel that is masked or has no valid value. */
namespace cudaseg::ray_tracing
{
/** More bands than this are averaged in groups of neighbours. */
inline constexpr int MostBands = 16;
inline constexpr int MostChannels = MostBands + 2;

inline constexpr int16_t  MissingFeature = -32768;
inline constexpr float    LargestFeature = 16000;
inline constexpr uint16_t HoleFlux = 0xffff;
inline constexpr float    LargestFlux = 65000;

inline constexpr uint32_t Hole = 0xffffffffU;
inline constexpr uint32_t Unvisited = 0xfffffffeU;

/** The working images, on a grid. */
struct Picture
{
  Grid grid;
  int  valueChannels; ///< The number of channels of colour or bands.
  int  channels;      ///< Those and the two slopes of any depth. With neither, there is one that is all 0.

  int16_t *  features; ///< The channels, one after another.
  uint16_t * flux;
  int32_t *  inverseDepth; ///< It is in counts, and 0 in holes. It is null without depth.

  /** For each pixel the least Claim on it, or Hole or Unvisited. A claim has a ray's step in its high bits and its seed
   * in the low ones, so the ray that arrives in the fewest steps wins, in whatever order rays are traced. */
  uint32_t * owners;

  CUDASEG_HD int16_t *
  Channel(int channel) const
  {
    return features + int64_t{ channel } * grid.size;
  }
  CUDASEG_HD uint32_t
  Claim(int32_t step, uint32_t seed) const
  {
    return static_cast<uint32_t>(step) << grid.seedBits | seed;
  }
  CUDASEG_HD uint32_t
  SeedIn(uint32_t claim) const
  {
    return claim & ((1U << grid.seedBits) - 1);
  }
};

/** A threshold, in counts, that may rise with the texture around a seed. */
struct Limit
{
  float base;
  float perTexture;

  CUDASEG_HD float
  At(float texture) const
  {
    return base + perTexture * texture;
  }
};

/** The thresholds of one frame. */
struct Limits
{
  float noise;
  float valueNoise; ///< The unit for differences in the features. It is the noise, unless that is an edge map's.
  float span;
  float mostTexture;
  float seedFlux; ///< A seed may lie on this much flux in any case. In an edge map it lets narrow basins have seeds.
  Limit edge;
  Limit deviation;
  Limit accumulation; ///< The flux that a ray may accumulate for each step that it may take.
  Limit link;
  Limit clash;
  float border;     ///< The height of an edge map that keeps two regions apart.
  float planeScale; ///< The factor on the tolerance for planes.
  float scoreBias;  ///< What the sensitivity adds to the score of a merge.
  float noiseScore; ///< What the noise adds to that score, since much flux is texture rather than noise.

  /** How far from its plane a point may lie, in counts of inverseDepth. */
  CUDASEG_HD float
  PlaneTolerance(float inverseDepth) const
  {
    return planeScale * (PlaneNoise * CountsPerDepthNoise + PlaneShare * inverseDepth);
  }
};

CUDASEG_HD inline float
Squared(float value)
{
  return value * value;
}
} // namespace cudaseg::ray_tracing
