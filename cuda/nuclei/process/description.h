// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/field.h"
#include "nuclei/process/outline.h"
#include "nuclei/process/phases.h"

/** The step after the birth and death process gives each surviving ellipse an outline and measures. */
namespace cudaseg::nuclei
{
/** A value of another lane of a GPU's warp, all of whose lanes must call this together. A CPU has only one lane. */
CUDASEG_HD inline float
OfLane(float value, [[maybe_unused]] int lane)
{
#ifdef __CUDA_ARCH__
  return __shfl_sync(0xffffffffU, value, lane);
#else
  return value;
#endif
}

/** Sums over the pixels of an ellipse that are present. */
struct StainSums
{
  float pixels = 0;
  float stain = 0;
  float dab = 0;
};

/** The survivors of one tile, and where their results go. Each pass over them has `count` items. */
struct Survivors
{
  Field       field;
  Round       round;
  Candidate * candidates;
  int64_t     count;
  Record *    records;
  float *     offsets; ///< For each survivor and direction, how far out from the ellipse the edge lies.
  Stain       stain;

  CUDASEG_HD void
  FindEdge(int64_t survivor, int direction, bool areChances) const
  {
    offsets[survivor * Directions + direction] =
      EdgeOffset(field.map, candidates[survivor].ellipse, direction, areChances);
  }

  /** Fits the ellipse to the edge that has been found. */
  CUDASEG_HD void
  Refit(int64_t survivor) const
  {
    Ellipse & e = candidates[survivor].ellipse;
    uint8_t   rough[Directions];
    for (int k = 0; k < Directions; ++k)
    {
      rough[k] = CornerScale(e, offsets + survivor * Directions, k);
    }
    const Ellipse fitted = FitEllipse(e, rough);
    e = round.Allows(fitted) ? fitted : e;
  }

  /** Writes all of a record but the outline and the flags of absence, which it clears. The lanes measure neighbouring
   * pixels, and each then adds up all their results in the pixels' order, so that the sums are those of one thread. */
  CUDASEG_HD void
  Measure(int64_t survivor, int lane, int lanes) const
  {
    const Ellipse e = candidates[survivor].ellipse;
    StainSums     sums;
    for (int side = -1; side <= 1; side += 2)
    {
      ScanRows(e, side, [&](int y, int first, int last) {
        for (int x = first; x <= last; x += lanes)
        {
          const StainSums own = StainAt(x + lane - MapMargin, y - MapMargin);
          for (int from = 0; from < lanes && x + from <= last; ++from)
          {
            sums = { sums.pixels + OfLane(own.pixels, from),
                     sums.stain + OfLane(own.stain, from),
                     sums.dab + OfLane(own.dab, from) };
          }
        }
      });
    }
    if (lane > 0)
    {
      return;
    }
    const float amount = sums.stain / Max(sums.pixels, 1.0F);
    const float dab = stain == Stain::HDab ? sums.dab / Max(sums.pixels, 1.0F) - DabOfGround(e) : 0;
    records[survivor] = { static_cast<int32_t>(field.box.x * Steps) + e.x - MapCorner,
                          static_cast<int32_t>(field.box.y * Steps) + e.y - MapCorner,
                          static_cast<int16_t>(e.mean),
                          static_cast<int16_t>(e.stretch),
                          static_cast<int16_t>(e.shear),
                          0,
                          0,
                          -candidates[survivor].energy,
                          amount,
                          stain == Stain::Fluorescence ? GroundBeside(e, amount) : dab,
                          0,
                          {} };
  }

  /** Writes the share of one of `lanes` threads of a record's outline, and of its flags of absence. Threads that set
   * the same flag give it the same value. */
  CUDASEG_HD void
  Outline(int64_t survivor, int lane, int lanes) const
  {
    const Ellipse e = candidates[survivor].ellipse;
    Record &      record = records[survivor];
    for (int k = lane; k < Directions; k += lanes)
    {
      record.outline[k] = CornerScale(e, offsets + survivor * Directions, k);
    }
    if (Meets(e, 5 * Steps, Presence::Most, lane, lanes))
    {
      static_cast<volatile uint8_t &>(record.isNearAbsence) = 1;
    }
    // What is absent looks like background, so an outline stops just short of it.
    if (Meets(e, 3 * Steps / 2, Presence::Few, lane, lanes))
    {
      static_cast<volatile uint8_t &>(record.isCut) = 1;
    }
  }

private:
  CUDASEG_HD int64_t
  IndexOf(int x, int y) const
  {
    return ClampIndex(y, field.box.height) * field.box.width + ClampIndex(x, field.box.width);
  }

  CUDASEG_HD const uint8_t *
  ColourAt(int x, int y) const
  {
    return field.colours.At(static_cast<int>(ClampIndex(x, field.box.width)),
                            static_cast<int>(ClampIndex(y, field.box.height)));
  }

  /** The share of the sums of the pixel of the planes that is nearest to (x, y). */
  CUDASEG_HD StainSums
  StainAt(int x, int y) const
  {
    if (field.presence[IndexOf(x, y)] == Presence::Few)
    {
      return {};
    }
    if (stain == Stain::Fluorescence)
    {
      return { 1, field.brightness[IndexOf(x, y)], 0 };
    }
    const Densities densities = ColourInput::DensitiesOf(ColourAt(x, y));
    return { 1, densities.Haematoxylin(stain == Stain::HDab), stain == Stain::HDab ? densities.Dab() : 0 };
  }

  /** The least brightness at eight places around an ellipse, or `inside` if that is less. */
  CUDASEG_HD float
  GroundBeside(const Ellipse & e, float inside) const
  {
    float ground = inside;
    for (int k = 0; k < Directions; k += 4)
    {
      const Offset  far = Transform(e, Direction(k));
      const int64_t at = IndexOf((e.x + static_cast<int32_t>(1.3F * far.x) - MapCorner) >> StepBits,
                                 (e.y + static_cast<int32_t>(1.3F * far.y) - MapCorner) >> StepBits);
      ground = field.presence[at] != Presence::Few ? Min(ground, field.brightness[at]) : ground;
    }
    return ground;
  }

  /** Visits the colours that are present on a lattice of 11 x 11 places around an ellipse, within the tile's margin. */
  template <typename TVisit>
  CUDASEG_HD void
  ForColoursAround(const Ellipse & e, TVisit visit) const
  {
    for (int dy = -30; dy <= 30; dy += 6)
    {
      for (int dx = -30; dx <= 30; dx += 6)
      {
        const int x = ((e.x - MapCorner) >> StepBits) + dx;
        const int y = ((e.y - MapCorner) >> StepBits) + dy;
        if (field.presence[IndexOf(x, y)] != Presence::Few)
        {
          visit(ColourAt(x, y));
        }
      }
    }
  }

  /** What the lightest colours around an ellipse seem to hold of DAB, which is the cast of the lamp and the glass. */
  CUDASEG_HD float
  DabOfGround(const Ellipse & e) const
  {
    constexpr int   Noise = 18;          // In darkness. The lightest place alone would be an outlier.
    constexpr float GreatestCast = 0.3F; // A browner ground is stained.
    const auto      darkness = [](const uint8_t * colour) { return colour[0] + colour[1] + colour[2]; };
    int             least = 3 * 255;
    ForColoursAround(e, [&](const uint8_t * colour) { least = Min(least, darkness(colour)); });
    StainSums ground;
    ForColoursAround(e, [&](const uint8_t * colour) {
      if (darkness(colour) <= least + Noise)
      {
        ground.pixels += 1;
        ground.dab += ColourInput::DensitiesOf(colour).Dab();
      }
    });
    return Min(ground.dab / Max(ground.pixels, 1.0F), GreatestCast);
  }

  /** Whether a lane's share of an ellipse that is `wider` has a pixel that lacks at least as much as `presence` does.
   */
  CUDASEG_HD bool
  Meets(const Ellipse & e, int32_t wider, Presence presence, int lane, int lanes) const
  {
    Presence worst = Presence::All;
    for (int side = -1; side <= 1; side += 2)
    {
      ScanHalf({ e.x, e.y, e.mean + wider, e.stretch, e.shear }, side, lane, lanes, [&](int x, int y) {
        worst = Max(worst, field.presence[IndexOf(x - MapMargin, y - MapMargin)]);
      });
    }
    return worst >= presence;
  }
};

/** Outlines and measures each tile's survivors, whose ellipses it may change. It returns, in order, the records of
 * those that are more likely nuclei than not. */
template <typename TExecutor>
std::vector<std::vector<Record>>
Describe(TExecutor executor, const Fields & fields, const std::vector<Group> & groups, const Setting & setting)
{
  const TileArrays<Record> records(executor.context, ListOf(groups, [](const Group & g) { return g.count; }));
  const TileArrays<float>  offsets(executor.context,
                                   ListOf(groups, [](const Group & g) { return g.count * Directions; }));
  const auto               withThreads = [&](int threads) {
    std::vector<Survivors> tiles(groups.size());
    for (size_t i = 0; i < groups.size(); ++i)
    {
      const Group & group = groups[i];
      tiles[i] = { fields.All()[i], group.round,   group.candidates, group.count * threads,
                   records.Of(i),   offsets.Of(i), setting.stain };
    }
    return tiles;
  };
  // A GPU has a warp for each survivor, with a lane for each direction, and a CPU's thread takes them all.
  constexpr int Team = std::is_same_v<TExecutor, Cpu> ? 1 : Directions;
  static_assert(Directions == 32);
  const bool isBorder = setting.model.energy.isBorder;
  // The paper's energy tolerates a loose fit, so its ellipses are twice fitted to the edge, which is then sought again.
  for (int refits = isBorder ? 2 : 0; refits >= 0; --refits)
  {
    ForEachInTiles<16>(
      executor, "nuclei: edges", withThreads(Team), [=] CUDASEG_LAMBDA(const Survivors & tile, int64_t i) {
        for (auto k = static_cast<int>(i % Team); k < Directions; k += Team)
        {
          tile.FindEdge(i / Team, k, !isBorder);
        }
      });
    if (refits > 0)
    {
      ForEachInTiles<64>(executor,
                         "nuclei: refit",
                         withThreads(1),
                         [] CUDASEG_LAMBDA(const Survivors & tile, int64_t i) { tile.Refit(i); });
    }
  }
  ForEachInTiles<16>(
    executor, "nuclei: measure", withThreads(Team), [] CUDASEG_LAMBDA(const Survivors & tile, int64_t i) {
      tile.Measure(i / Team, static_cast<int>(i % Team), Team);
    });
  ForEachInTiles<16>(
    executor, "nuclei: outline", withThreads(Team), [] CUDASEG_LAMBDA(const Survivors & tile, int64_t i) {
      tile.Outline(i / Team, static_cast<int>(i % Team), Team);
    });

  std::vector<Record> all(records.All().Count());
  executor.context.CopyOut(all.data(), records.All().Data(), records.All().Bytes());
  std::vector<std::vector<Record>> found(groups.size());
  const Record *                   next = all.data();
  for (size_t i = 0; i < groups.size(); next += groups[i++].count)
  {
    std::copy_if(
      next, next + groups[i].count, std::back_inserter(found[i]), [](const Record & r) { return r.score > 0; });
    std::sort(found[i].begin(), found[i].end());
  }
  return found;
}
} // namespace cudaseg::nuclei
