// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/features/probes.h"

/** The second stage of ray tracing builds the net, which is the seeds and the links that their rays make. It starts by
 * placing one seed in each cell of the grid. */
namespace cudaseg::ray_tracing
{
struct Seed
{
  static constexpr int32_t Nowhere = -1;

  int32_t at;           ///< Its position, or Nowhere if it found no place.
  float   texture;      ///< The flux around it, with little weight for edges.
  float   inverseDepth; ///< The inverse depth of its plane at x and y.
  int32_t x, y;

  CUDASEG_HD bool
  IsPlaced() const
  {
    return at != Nowhere;
  }
};

/** Everything that the stages of the net work on. */
struct Net
{
  Picture picture;
  Limits  limits;
  int32_t linkLimit;

  Seed *     seeds;
  float *    means;                   ///< For each seed, the mean of each channel along its rays.
  uint8_t *  paths;                   ///< For each seed and each step after the first, the move of each ray.
  uint16_t * lengths;                 ///< For each ray, the steps that it took before it clashed.
  uint32_t * sets;                    ///< The union-find forest of linked seeds.
  uint32_t * unlimitedSets = nullptr; ///< If not null, the forest that there would be without the link limit.

  CUDASEG_HD float *
  MeansOf(uint32_t seed) const
  {
    return means + int64_t{ seed } * picture.channels;
  }
  CUDASEG_HD uint8_t *
  PathsOf(uint32_t seed) const
  {
    return paths + int64_t{ seed } * picture.grid.steps * RaysPerSeed;
  }

  /** The inverse depth of a seed's plane at a pixel. */
  CUDASEG_HD float
  PlaneAt(uint32_t seed, float x, float y) const
  {
    const float * slopes = MeansOf(seed) + picture.valueChannels;
    const Seed &  own = seeds[seed];
    return own.inverseDepth +
           (slopes[0] * (x - static_cast<float>(own.x)) + slopes[1] * (y - static_cast<float>(own.y))) *
             (1 / SlopeGain);
  }
};

/** Puts each seed on a low-discrepancy point of its cell, and moves it down the flux, within the cell. So no two seeds
 * share a pixel. */
struct PlaceSeed
{
  static constexpr int Probes = 8;

  Net net;

  /** The harmonic mean of the flux in a cell, which is widened so that it cannot lie wholly on an edge. */
  CUDASEG_HD float
  TextureAround(uint32_t seed, const Grid::Point & corner) const
  {
    const Grid &      grid = net.picture.grid;
    const int32_t     side = Max(grid.spacing, 8);
    const int32_t     back = (side - grid.spacing) / 2;
    const Grid::Point first{ Max(corner.x - back, 0), Max(corner.y - back, 0), Max(corner.z - back, 0) };
    const Grid::Point size{ Min(side, grid.nx - first.x), Min(side, grid.ny - first.y), Min(side, grid.nz - first.z) };
    float             inverses = 0;
    float             valid = 0;
    for (int probe = 0; probe < Probes; ++probe)
    {
      const Grid::Point point = EvenPoint(seed * Probes + probe, size);
      const uint16_t    flux = net.picture.flux[grid.At(first.x + point.x, first.y + point.y, first.z + point.z)];
      inverses += flux != HoleFlux ? 1 / (static_cast<float>(flux) + net.limits.noise) : 0.0F;
      valid += flux != HoleFlux ? 1.0F : 0.0F;
    }
    return valid > 0 ? Clamp(valid / inverses - net.limits.noise, 0.0F, net.limits.mostTexture) : 0;
  }

  CUDASEG_HD void
  operator()(int64_t number) const
  {
    const Grid &      grid = net.picture.grid;
    const uint16_t *  flux = net.picture.flux;
    const auto        seed = static_cast<uint32_t>(number);
    const Grid::Point cell = grid.CellOf(static_cast<int32_t>(seed));
    const Grid::Point corner{ cell.x * grid.spacing, cell.y * grid.spacing, cell.z * grid.spacing };
    const Grid::Point size{ Min(grid.spacing, grid.nx - corner.x),
                            Min(grid.spacing, grid.ny - corner.y),
                            Min(grid.spacing, grid.nz - corner.z) };
    const int32_t     first = grid.At(corner.x, corner.y, corner.z);
    const auto positionOf = [&](const Grid::Point & p) { return first + p.z * grid.slice + p.y * grid.pitch + p.x; };

    // It takes the first point whose flux is no more than the noise, or else the one with the least flux.
    const auto  lowFlux = static_cast<int32_t>(Min(net.limits.noise, LargestFlux));
    Grid::Point best{};
    int32_t     least = HoleFlux + 1;
    for (int probe = 0; probe < Probes; ++probe)
    {
      const Grid::Point point = EvenPoint(seed * Probes + probe, size);
      const int32_t     here = flux[positionOf(point)];
      const bool        isBetter = (here < least) & (least > lowFlux);
      best = { isBetter ? point.x : best.x, isBetter ? point.y : best.y, isBetter ? point.z : best.z };
      least = isBetter ? here : least;
    }
    const float texture = TextureAround(seed, corner);

    for (int move = 0; move < grid.spacing && least > lowFlux; ++move)
    {
      const Grid::Point from = best;
      const int32_t     before = least;
      const auto        consider = [&](bool isInside, const Grid::Point & point) {
        if (isInside && flux[positionOf(point)] < least)
        {
          least = flux[positionOf(point)];
          best = point;
        }
      };
      consider(from.x > 0, { from.x - 1, from.y, from.z });
      consider(from.x + 1 < size.x, { from.x + 1, from.y, from.z });
      consider(from.y > 0, { from.x, from.y - 1, from.z });
      consider(from.y + 1 < size.y, { from.x, from.y + 1, from.z });
      consider(from.z > 0, { from.x, from.y, from.z - 1 });
      consider(from.z + 1 < size.z, { from.x, from.y, from.z + 1 });
      if (least == before)
      {
        break;
      }
    }
    const bool isPlaced =
      static_cast<float>(least) <= Min(Max(net.limits.edge.At(texture), net.limits.seedFlux), LargestFlux);
    net.seeds[seed] = { isPlaced ? positionOf(best) : Seed::Nowhere, texture, 0, corner.x + best.x, corner.y + best.y };
    net.sets[seed] = seed;
    if (net.unlimitedSets != nullptr)
    {
      net.unlimitedSets[seed] = seed;
    }
  }
};
} // namespace cudaseg::ray_tracing
