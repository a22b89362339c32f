// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/number_sets.h"
#include "ray_tracing/net/links.h"
#include "ray_tracing/loops.h"

/** The third stage spreads labels from the net to the pixels that no ray visited. A pixel that has a seed is settled.
 * Each rule takes a word of 32 pixels, and reads only pixels that were settled before its pass began. Those never
 * change, so there is no race. */
namespace cudaseg::ray_tracing
{
/** The 32 bits from a position on. */
CUDASEG_HD inline uint32_t
BitsAt(const uint32_t * words, int32_t at)
{
  return static_cast<uint32_t>((uint64_t{ words[(at + 31) / 32] } << 32 | words[at / 32]) >> (at & 31));
}

struct Labelling
{
  Net              net;
  uint32_t *       open;    ///< Marks valid pixels that are not settled. Only a word's own thread reads it.
  uint32_t *       lowFlux; ///< Marks pixels that are neither an edge nor a hole.
  const uint32_t * settled; ///< Marks pixels that were settled before this pass.
  uint32_t *       nowSettled;

  /** The squared difference between a pixel and a seed, in counts. */
  CUDASEG_HD float
  SquaredDifference(int32_t at, uint32_t seed) const
  {
    const Picture & picture = net.picture;
    const float *   means = net.MeansOf(seed);
    float           sum = 0;
    for (int c = 0; c < picture.valueChannels; ++c)
    {
      sum += Squared(static_cast<float>(picture.Channel(c)[at]) - means[c]);
    }
    if (picture.inverseDepth != nullptr)
    {
      const Grid::Point point = picture.grid.PointAt(at);
      const auto        inverseDepth = static_cast<float>(picture.inverseDepth[at]);
      const float height = inverseDepth - net.PlaneAt(seed, static_cast<float>(point.x), static_cast<float>(point.y));
      // The scale lets the last round take points as far as three tolerances from the plane.
      sum += Squared(height * LastLimit() / (3 * net.limits.PlaneTolerance(inverseDepth)));
    }
    return sum;
  }

  CUDASEG_HD float
  LastLimit() const
  {
    return LastGrowthLimit * net.limits.noise + 0.1F * net.limits.span;
  }
};

/** Sets a word of each bit image from the owners that the rays left. */
struct StartLabelling
{
  Labelling work;

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    const uint32_t * owners = work.net.picture.owners + word * 32;
    const uint16_t * flux = work.net.picture.flux + word * 32;
    const auto       edge = static_cast<uint32_t>(Min(work.net.limits.edge.base, LargestFlux));
    uint32_t         open = 0;
    uint32_t         lowFlux = 0;
    uint32_t         settled = 0;
    for (uint32_t bit = 0; bit < 32; ++bit)
    {
      open |= uint32_t{ owners[bit] == Unvisited } << bit;
      settled |= uint32_t{ owners[bit] < Unvisited } << bit;
      lowFlux |= uint32_t{ flux[bit] <= edge } << bit;
    }
    work.open[word] = open;
    work.lowFlux[word] = lowFlux;
    work.nowSettled[word] = settled;
  }
};

/** The first step. Each open pixel of low flux looks both ways along each axis, and joins the first similar seed that
 * it meets. It stops looking in a direction at an edge, or at a seed that is not similar. */
struct ReachNet
{
  Labelling work;

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    const Picture & picture = work.net.picture;
    const auto      first = static_cast<int32_t>(word * 32);
    const uint32_t  wasOpen = work.open[word];
    const float     limit = Squared(ReachLimit * work.net.limits.valueNoise);
    uint32_t        open = wasOpen;
    uint32_t        alive[6];
    uint32_t        any = open & work.lowFlux[word];
    for (uint32_t & rays : alive)
    {
      rays = any;
    }
    for (int32_t step = 1; step <= picture.grid.spacing && any != 0; ++step)
    {
      any = 0;
      CUDASEG_UNROLLED
      for (int way = 0; way < 6; ++way)
      {
        const int32_t offset = step * picture.grid.Stride(way / 2) * (way % 2 == 0 ? -1 : 1);
        if (offset == 0 || (alive[way] & open) == 0)
        {
          continue;
        }
        const uint32_t settled = BitsAt(work.settled, first + offset);
        for (uint32_t hits = alive[way] & open & settled; hits != 0; hits &= hits - 1)
        {
          const int32_t  at = first + LowestBit(hits);
          const uint32_t seed = picture.SeedIn(picture.owners[at + offset]);
          if (work.SquaredDifference(at, seed) <= limit)
          {
            picture.owners[at] = seed;
            open &= ~(1U << (at & 31));
          }
        }
        alive[way] &= open & ~settled & BitsAt(work.lowFlux, first + offset);
        any |= alive[way];
      }
    }
    work.open[word] = open;
    work.nowSettled[word] = work.settled[word] | (wasOpen ^ open);
  }
};

/** A round of the second step. A pixel joins the most similar of its neighbours' seeds, if that is within the limit.
 * The limit rises from round to round, so edges are settled last, and from both sides. */
struct Spread
{
  Labelling work;
  float     limit;
  float     mostFlux;
  float     edgeLimit; ///< The limit above mostFlux. It lets a region reach the tips of its corners before others do.

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    const Picture & picture = work.net.picture;
    const auto      first = static_cast<int32_t>(word * 32);
    const uint32_t  open = work.open[word];
    uint32_t        joined = 0;
    if (open != 0)
    {
      uint32_t beside[6];
      uint32_t front = 0;
      CUDASEG_UNROLLED
      for (int way = 0; way < 6; ++way)
      {
        beside[way] = BitsAt(work.settled, first + picture.grid.Stride(way / 2) * (way % 2 == 0 ? -1 : 1)) & open;
        front |= beside[way];
      }
      for (; front != 0; front &= front - 1)
      {
        const int     bit = LowestBit(front);
        const int32_t at = first + bit;
        float         least = Squared(static_cast<float>(picture.flux[at]) > mostFlux ? edgeLimit : limit);
        if (least == 0)
        {
          continue;
        }
        uint32_t ways = 0;
        CUDASEG_UNROLLED
        for (int way = 0; way < 6; ++way)
        {
          ways |= (beside[way] >> bit & 1) << way;
        }
        uint32_t best = Unvisited;
        for (; ways != 0; ways &= ways - 1)
        {
          const int      way = LowestBit(ways);
          const int32_t  stride = picture.grid.Stride(way / 2);
          const uint32_t seed = picture.SeedIn(picture.owners[way % 2 == 0 ? at - stride : at + stride]);
          const float    difference = work.SquaredDifference(at, seed);
          best = difference < least ? seed : best;
          least = Min(least, difference);
        }
        picture.owners[at] = best;
        joined |= uint32_t{ best != Unvisited } << bit;
      }
      work.open[word] = open & ~joined;
    }
    work.nowSettled[word] = work.settled[word] | joined;
  }
};

/** Replaces a pixel's seed by the root of its tree. What no seed took forms one more region in each cell. */
struct NameRegions
{
  Net net;

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    const Grid & grid = net.picture.grid;
    uint32_t &   owner = net.picture.owners[at];
    if (owner < Unvisited)
    {
      owner = net.sets[net.picture.SeedIn(owner)];
    }
    else if (owner == Unvisited)
    {
      owner = static_cast<uint32_t>(grid.Seeds() + grid.SeedOf(grid.PointAt(at)));
    }
  }
};

/** The rounds of the second step where the flux is the values' own gradient. */
template <typename TExecutor>
void
SpreadByValues(TExecutor executor, const Labelling (&turns)[2])
{
  constexpr int GrowthRounds = 8;
  const Grid &  grid = turns[0].net.picture.grid;
  const float   firstLimit = FirstGrowthLimit * turns[0].net.limits.noise;
  const float   rise = portable::Log(turns[0].LastLimit() / firstLimit) / GrowthRounds;
  ForEachWordInRounds(executor, "rays: spread", grid, GrowthRounds + 4 + grid.spacing, [&](int round) {
    const float limit = firstLimit * portable::Exp(rise * static_cast<float>(Min(round, GrowthRounds)));
    const float mostFlux = round < GrowthRounds ? limit / FluxDelay : LargestFlux;
    return Spread{ turns[round % 2], limit, mostFlux, round >= GrowthRounds - 4 ? firstLimit : 0 };
  });
}

/** Its rounds with an edge map, which is flooded as in a watershed. Merging weighs a border by the map's height along
 * it, so the border must lie on the ridge. The values only decide between neighbours that arrive in the same round. */
template <typename TExecutor>
void
FloodEdgeMap(TExecutor executor, const Labelling (&turns)[2])
{
  constexpr int   FloodRounds = 24;
  constexpr int   CrestRounds = 4; // In these, the highest pixels wait for a neighbour with similar values.
  constexpr float AnyDifference = 1e18F;
  const Grid &    grid = turns[0].net.picture.grid;
  const Limits &  limits = turns[0].net.limits;
  const float     low = Min(limits.edge.base, limits.span);
  ForEachWordInRounds(executor, "rays: spread", grid, FloodRounds + CrestRounds + 2 * grid.spacing, [&](int round) {
    // Labels get a spacing's rounds to cross the low ground before the level rises, and as many to cover the top.
    const int   step = Max(round - grid.spacing, 0);
    const float level = low + (limits.span - low) * Squared(static_cast<float>(step) / FloodRounds);
    const bool  isCrest = step >= FloodRounds && step < FloodRounds + CrestRounds;
    return Spread{
      turns[round % 2], isCrest ? turns[0].LastLimit() : AnyDifference, step < FloodRounds ? level : LargestFlux, 0
    };
  });
}

/** Leaves a region's name in each valid pixel's owner. `bits` has room for four bit images. `floods` says that the flux
 * is an edge map and nothing else. */
template <typename TExecutor>
void
CompleteLabels(TExecutor executor, const Net & net, bool floods, uint32_t * bits)
{
  const Grid &  grid = net.picture.grid;
  const int64_t words = grid.Words();
  uint32_t *    settled = bits + 2 * words;
  Labelling     work{ net, bits, bits + words, nullptr, bits + 3 * words };
  const auto    turn = [&] {
    std::swap(settled, work.nowSettled);
    work.settled = settled;
    return work;
  };
  ForEachCostly(executor, "rays: start labelling", words, StartLabelling{ work });
  for (int pass = 0; pass < 2; ++pass)
  {
    ForEachCostly(executor, "rays: reach the net", words, ReachNet{ turn() });
  }
  const Labelling turns[2] = { turn(), turn() };
  floods ? FloodEdgeMap(executor, turns) : SpreadByValues(executor, turns);
  FlattenSets(executor, net.sets, grid.Seeds());
  ForEachVoxel(executor, "rays: name regions", grid, NameRegions{ net });
}
} // namespace cudaseg::ray_tracing
