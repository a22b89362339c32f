// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/net/seeds.h"

/** The middle of the second stage: how the rays that leave each seed move through the picture. */
namespace cudaseg::ray_tracing
{
/** A move in a path is 0 for none, or 1 + 2 * axis, plus 1 if it goes back. */
CUDASEG_HD inline int32_t
OffsetOf(const Grid & grid, int32_t move)
{
  const int32_t stride = move <= 2 ? Min(move, 1) : (move <= 4 ? grid.pitch : grid.slice);
  return (move & 1) != 0 ? stride : -stride;
}

/** All bits or none. Unlike a bool, it is as wide as what it selects, so loops over it vectorise. */
CUDASEG_HD inline int32_t
MaskOf(bool condition)
{
  return condition ? -1 : 0;
}

/** The values that all rays of a seed start with. The seed must have found a place. */
template <int TMostChannels>
struct SeedStart
{
  CUDASEG_HD
  SeedStart(const Net & net, uint32_t seed)
    : at(net.seeds[seed].at)
    , flux(net.picture.flux[at])
    , is3D(net.picture.grid.Is3D())
    , hash((seed + 1) * 0x9e3779b1U)
    , slant(EvenPoint(seed, { 64, 64, 64 }))
  {
    const float texture = net.seeds[seed].texture;
    edge = static_cast<int32_t>(Min(net.limits.edge.At(texture), LargestFlux));
    deviation = Squared(net.limits.deviation.At(texture));
    allowance = static_cast<int32_t>(Min(net.limits.accumulation.At(texture), LargestFlux)) * net.picture.grid.steps;
    CUDASEG_UNROLLED
    for (int c = 0; c < TMostChannels; ++c)
    {
      values[c] = c < net.picture.channels ? net.picture.Channel(c)[at] : 0;
    }
  }

  int32_t     at;
  int32_t     flux;
  bool        is3D;
  uint32_t    hash;
  Grid::Point slant;
  int32_t     edge;
  float       deviation;
  int32_t     allowance;
  int32_t     values[TMostChannels];
};

/** Rays that are traced in step: one in a GPU's thread, or those of several seeds in a CPU's vectors. A ray sees only
 * the picture, never another ray, so its path does not depend on any order.
 *
 * A ray steps through one face at a time, along the axis whose next face its line meets first. So two paths that cross
 * share a pixel. Instead of entering an edge or a hole, it is mirrored in that face. It ends
 * - at its fourth edge or hole,
 * - when the mean of its last pixels deviates from the mean of all,
 * - when it has accumulated too much flux,
 * - or after the grid's number of steps.
 * Once it has a quarter of the flux that would end it, a step into more flux may scatter it back along that axis. */
template <int TLanes, int TMostChannels>
struct Packet
{
  static constexpr int32_t Reflections = 3;

  int32_t at[TLanes];
  int32_t move[TLanes]; ///< The move of the last step.
  int32_t sums[TMostChannels][TLanes];
  int32_t count[TLanes];

  /** Starts a seed's ray in a lane: one for each octant, or two for each quadrant. None runs along an axis, where a
   * mirror would send it back the way it came. */
  CUDASEG_HD void
  Start(const SeedStart<TMostChannels> & seed, int lane, int ray)
  {
    const bool    isSteep = (ray & 4) != 0;
    const int32_t slow = 96 + 3 * seed.slant.x;
    periodX[lane] = seed.is3D ? 48 + (seed.slant.x ^ (isSteep ? 63 : 0)) : (isSteep ? slow : 64);
    periodY[lane] = seed.is3D ? 48 + (seed.slant.y ^ (ray & 1) * 63) : (isSteep ? 64 : slow);
    periodZ[lane] = seed.is3D ? 48 + (seed.slant.z ^ (ray >> 1 & 1) * 63) : 1 << 30;
    timeX[lane] = periodX[lane] >> 1;
    timeY[lane] = periodY[lane] >> 1;
    timeZ[lane] = periodZ[lane] >> 1;
    backwards[lane] = ray;
    random[lane] = seed.hash + static_cast<uint32_t>(ray) * 0x61c88647U;
    at[lane] = seed.at;
    lives[lane] = Reflections + 1;
    count[lane] = 1;
    lastFlux[lane] = seed.flux;
    edge[lane] = seed.edge;
    deviation[lane] = seed.deviation;
    allowance[lane] = seed.allowance;
    accumulated[lane] = 0;
    CUDASEG_UNROLLED
    for (int c = 0; c < TMostChannels; ++c)
    {
      sums[c][lane] = seed.values[c];
      recent[c][lane] = static_cast<float>(seed.values[c]);
    }
  }

  /** Takes a step in each lane. Returns whether a ray is still alive. */
  CUDASEG_HD bool
  Step(const Picture & picture)
  {
    int32_t axis[TLanes]; // As a bit.
    int32_t next[TLanes];
    float   share[TLanes];
    float   drift[TLanes];
    for (int i = 0; i < TLanes; ++i)
    {
      const int32_t isX = MaskOf(timeX[i] <= Min(timeY[i], timeZ[i]));
      const int32_t isY = ~isX & MaskOf(timeY[i] <= timeZ[i]);
      const int32_t isZ = ~(isX | isY);
      axis[i] = (isX & 1) | (isY & 2) | (isZ & 4);
      timeX[i] += isX & periodX[i];
      timeY[i] += isY & periodY[i];
      timeZ[i] += isZ & periodZ[i];
      const int32_t stride = (isX & 1) | (isY & picture.grid.pitch) | (isZ & picture.grid.slice);
      next[i] = at[i] + ((backwards[i] & axis[i]) != 0 ? -stride : stride);
      share[i] = 1 / static_cast<float>(count[i]);
      drift[i] = 0;
    }

    // Plain loads beat the gather instructions of most processors.
    uint16_t flux[TLanes];
    int16_t  values[TMostChannels][TLanes];
    CUDASEG_SCALAR
    for (int i = 0; i < TLanes; ++i)
    {
      flux[i] = picture.flux[next[i]];
      CUDASEG_UNROLLED
      for (int c = 0; c < TMostChannels; ++c)
      {
        values[c][i] = c < picture.channels ? picture.Channel(c)[next[i]] : int16_t{};
      }
    }
    CUDASEG_UNROLLED
    for (int c = 0; c < TMostChannels; ++c)
    {
      for (int i = 0; c < picture.channels && i < TLanes; ++i)
      {
        const float before = recent[c][i];
        const float last = (before + static_cast<float>(values[c][i])) * 0.5F;
        drift[i] += Squared(last - static_cast<float>(sums[c][i]) * share[i]);
        recent[c][i] = flux[i] <= edge[i] ? last : before;
      }
    }

    int32_t anyLives = 0;
    for (int i = 0; i < TLanes; ++i)
    {
      const int32_t here = flux[i];
      const int32_t isBlocked = MaskOf(here > edge[i]);
      const int32_t ends =
        ~isBlocked & (MaskOf(drift[i] > deviation[i]) | MaskOf(accumulated[i] + here > allowance[i]));
      const int32_t moves = MaskOf(lives[i] > 0) & ~(isBlocked | ends);
      random[i] = random[i] * 1664525U + 1013904223U;
      const auto    chance = static_cast<int32_t>((random[i] >> 17) * static_cast<uint32_t>(edge[i]) >> 15);
      const int32_t scatters = MaskOf(4 * accumulated[i] > allowance[i]) & MaskOf(here - lastFlux[i] > chance);

      move[i] = moves & ((axis[i] | 1) - MaskOf((backwards[i] & axis[i]) != 0));
      backwards[i] ^= (isBlocked | scatters) & axis[i];
      lives[i] = ~ends & Max(lives[i] + isBlocked, 0);
      at[i] += moves & (next[i] - at[i]);
      lastFlux[i] += moves & (here - lastFlux[i]);
      accumulated[i] += moves & here;
      count[i] -= moves;
      anyLives |= lives[i];
    }
    CUDASEG_UNROLLED
    for (int c = 0; c < TMostChannels; ++c)
    {
      for (int i = 0; c < picture.channels && i < TLanes; ++i)
      {
        sums[c][i] += MaskOf(move[i] != 0) & values[c][i];
      }
    }
    return anyLives != 0;
  }

private:
  int32_t  periodX[TLanes], periodY[TLanes], periodZ[TLanes]; ///< The time from one face to the next.
  int32_t  timeX[TLanes], timeY[TLanes], timeZ[TLanes];       ///< The time at which the ray meets the next face.
  int32_t  backwards[TLanes];                                 ///< A bit for each axis.
  int32_t  lives[TLanes];
  int32_t  lastFlux[TLanes];
  int32_t  accumulated[TLanes];
  int32_t  allowance[TLanes];
  int32_t  edge[TLanes];
  float    deviation[TLanes];
  float    recent[TMostChannels][TLanes];
  uint32_t random[TLanes];
};

/** A seed's mean, from the sums over its rays. */
CUDASEG_HD inline float
MeanOf(int32_t sum, int32_t count)
{
  return static_cast<float>(sum) / static_cast<float>(count);
}
} // namespace cudaseg::ray_tracing
