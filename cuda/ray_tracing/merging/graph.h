// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/labelling/pieces.h"
#include "ray_tracing/merging/plane_fit.h"

/** The graph of regions and their borders, on which the last stage merges. All sums are integers, so the order of
 * adding does not matter. A face is the boundary between two neighbouring pixels. */
namespace cudaseg::ray_tracing
{
struct Border
{
  uint64_t pair; ///< The lower region in the upper half and the higher in the lower. It is 0 in an empty slot.
  uint32_t faces;
  uint32_t linkableFaces; ///< The faces between seeds that only the link limit kept apart.
  uint64_t flux;          ///< The flux, summed over the faces.
  uint64_t contrast;      ///< The difference between the means on its two sides, summed over the faces.

  CUDASEG_HD uint32_t
  Lower() const
  {
    return static_cast<uint32_t>(pair >> 32);
  }
  CUDASEG_HD uint32_t
  Higher() const
  {
    return static_cast<uint32_t>(pair);
  }
};

/** Counters that many threads add to, each spread over several cache lines. */
struct Tallies
{
  static constexpr int Stripes = 16;

  struct alignas(64) Stripe
  {
    uint32_t borders;
    uint32_t merges;
    uint32_t overflows;
  } stripes[Stripes];

  CUDASEG_HD Stripe &
  For(uint32_t region)
  {
    return stripes[region / 256 % Stripes];
  }

  CUDASEG_HD Stripe
  Total() const
  {
    Stripe total{};
    for (const Stripe & stripe : stripes)
    {
      total.borders += stripe.borders;
      total.merges += stripe.merges;
      total.overflows |= stripe.overflows;
    }
    return total;
  }
};

/** A hash table of borders. Which slot a border gets depends on the order of the threads, but nothing else does. */
struct Borders
{
  Border *  slots;
  uint32_t  size;
  float     slotsPerRegion;
  Tallies * tallies;
  bool      isEnough; ///< The borders are known to fit, so a search that has no luck goes through all the slots.

  CUDASEG_HD static Borders
  Of(Border * slots, uint32_t size, uint32_t regions, Tallies * tallies, bool isEnough)
  {
    return { slots, size, static_cast<float>(size) / static_cast<float>(regions), tallies, isEnough };
  }

  template <typename TExecutor>
  CUDASEG_HD void
  Add(uint32_t a, uint32_t b, const Border & sums) const
  {
    using Atom = Atomic<TExecutor>;
    const uint64_t pair = uint64_t{ Min(a, b) } << 32 | Max(a, b);
    uint64_t       hash = pair * 0x9e3779b97f4a7c15U;
    // The first tries lie near those of neighbouring regions, for the cache's sake.
    const auto         home = static_cast<uint32_t>(static_cast<float>(Max(a, b)) * slotsPerRegion) + (hash >> 61);
    constexpr uint32_t RandomTries = 4096;
    for (uint32_t attempt = 0; attempt < RandomTries + (isEnough ? size : 0); ++attempt)
    {
      hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U + attempt;
      const uint64_t farther = attempt < RandomTries ? (hash >> 32) * size >> 32 : attempt - RandomTries;
      Border &       slot = slots[attempt < 3 ? Min<uint64_t>(home + attempt, size - 1) : farther];
      uint64_t       found = Atom::Load(&slot.pair);
      found = found != 0 ? found : Atom::CompareAndSwap(&slot.pair, uint64_t{}, pair);
      if (found == 0)
      {
        Atom::Add(&tallies->For(Max(a, b)).borders, 1U);
        found = pair;
      }
      if (found == pair)
      {
        Atom::Add(&slot.faces, sums.faces);
        Atom::Add(&slot.flux, sums.flux);
        if (sums.linkableFaces != 0)
        {
          Atom::Add(&slot.linkableFaces, sums.linkableFaces);
        }
        if (sums.contrast != 0)
        {
          Atom::Add(&slot.contrast, sums.contrast);
        }
        return;
      }
      if (attempt >= 64 && Atom::Load(&tallies->For(0).overflows) != 0)
      {
        return;
      }
    }
    Atom::Store(&tallies->For(0).overflows, 1U);
  }
};

struct Regions
{
  /** Where a region's sums are. palette.h explains the waves. The means of its channels follow, and then any
   * PlaneMoments. */
  static constexpr int Area = 0;
  static constexpr int Texture = 1;
  static constexpr int Spread = 2;
  static constexpr int Palette = 3;
  static constexpr int Waves = 16;
  static constexpr int Means = Palette + Waves;

  int        channels;
  bool       hasDepth;
  uint64_t * sums;      ///< The area is 0 once a region has joined another.
  float *    summaries; ///< Laid out like the sums, without the moments: the area, and means and deviations.
  uint32_t * sets;
  uint64_t * choices; ///< For each region, its best score in the upper half and that neighbour in the lower.

  CUDASEG_HD int
  SumCount() const
  {
    return Means + channels + (hasDepth ? PlaneMoments::Sums : 0);
  }
  CUDASEG_HD uint64_t *
  SumsOf(uint32_t region) const
  {
    return sums + int64_t{ region } * SumCount();
  }
  CUDASEG_HD float *
  SummaryOf(uint32_t region) const
  {
    return summaries + int64_t{ region } * (Means + channels);
  }
  CUDASEG_HD PlaneMoments
  MomentsOf(uint32_t region) const
  {
    return PlaneMoments::Of(static_cast<double>(SumsOf(region)[Area]), SumsOf(region) + Means + channels);
  }
};

template <typename TExecutor>
struct SumRuns
{
  Runs     runs;
  Regions  regions;
  uint32_t mostFlux; ///< Edges count no more than this towards a texture.

  CUDASEG_HD void
  AddPlane(uint64_t * sums, int32_t begin, int32_t end) const
  {
    const Grid::Point first = runs.picture.grid.PointAt(begin);
    const auto        y = static_cast<uint64_t>(first.y);
    const auto        count = static_cast<uint64_t>(end - begin);
    uint64_t          x = 0, w = 0, xx = 0, xw = 0, ww = 0;
    for (uint64_t i = 0; i < count; ++i)
    {
      const uint64_t column = first.x + i;
      const auto     inverseDepth = static_cast<uint64_t>(runs.picture.inverseDepth[begin + i]);
      x += column;
      w += inverseDepth;
      xx += column * column;
      xw += column * inverseDepth;
      ww += inverseDepth * inverseDepth;
    }
    const uint64_t terms[PlaneMoments::Sums] = { x, y * count, w, xx, x * y, y * y * count, xw, y * w, ww };
    for (const uint64_t term : terms)
    {
      Atomic<TExecutor>::Add(sums++, term);
    }
  }

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    const Picture & picture = runs.picture;
    uint32_t        run = runs.before[word];
    Runs::ForStretches(word, runs.changes[word], [&](int32_t begin, int32_t end) {
      if (picture.owners[begin] == Hole)
      {
        return;
      }
      uint64_t * sums = regions.SumsOf(runs.sets[run++] - 1);
      uint32_t   flux = 0;
      for (int32_t at = begin; at < end; ++at)
      {
        flux += Min<uint32_t>(picture.flux[at], mostFlux);
      }
      uint64_t squares = 0;
      for (int c = 0; c < regions.channels; ++c)
      {
        int32_t sum = 0;
        for (int32_t at = begin; at < end; ++at)
        {
          const int32_t value = picture.Channel(c)[at];
          sum += value;
          squares += static_cast<uint32_t>(value * value);
        }
        Atomic<TExecutor>::Add(sums + Regions::Means + c, static_cast<uint64_t>(int64_t{ sum }));
      }
      Atomic<TExecutor>::Add(sums + Regions::Area, static_cast<uint64_t>(end - begin));
      Atomic<TExecutor>::Add(sums + Regions::Texture, uint64_t{ flux });
      Atomic<TExecutor>::Add(sums + Regions::Spread, squares);
      if (regions.hasDepth)
      {
        AddPlane(sums + Regions::Means + regions.channels, begin, end);
      }
    });
  }
};

template <typename TExecutor>
struct FindBorders
{
  Runs             runs;
  Borders          borders;
  const uint32_t * unlimitedSets; ///< Each seed's root in Net::unlimitedSets, or null.

  CUDASEG_HD bool
  AreLinkable(uint32_t a, uint32_t b) const
  {
    return unlimitedSets != nullptr && Max(a, b) < static_cast<uint32_t>(runs.picture.grid.Seeds()) &&
           unlimitedSets[a] == unlimitedSets[b];
  }

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    const Picture & picture = runs.picture;
    runs.ForContacts(word, [&](int32_t begin, int32_t end, int32_t stride) {
      if (picture.owners[begin] == picture.owners[begin - stride])
      {
        return;
      }
      uint32_t flux = 0;
      for (int32_t at = begin; at < end; ++at)
      {
        flux += Max(picture.flux[at], picture.flux[at - stride]);
      }
      const auto faces = static_cast<uint32_t>(end - begin);
      const bool areLinkable = AreLinkable(picture.owners[begin], picture.owners[begin - stride]);
      borders.Add<TExecutor>(
        runs.PieceAt(begin), runs.PieceAt(begin - stride), { 0, faces, areLinkable ? faces : 0, flux, 0 });
    });
  }
};
} // namespace cudaseg::ray_tracing
