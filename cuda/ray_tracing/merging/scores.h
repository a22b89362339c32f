// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/merging/palette.h"

/** The score by which the last stage decides whether two neighbouring regions merge. */
namespace cudaseg::ray_tracing
{
/** Rates a merge. The two regions are alike if the score is below 0. */
struct Scorer
{
  Regions regions;
  Limits  limits;
  float   cellArea;
  bool    is3D;
  bool    hasEdges;
  bool    isColour;

  CUDASEG_HD float
  SquaredDifference(const float * a, const float * b) const
  {
    float sum = 0;
    for (int c = 0; c < regions.channels; ++c)
    {
      sum += Squared(a[Regions::Means + c] - b[Regions::Means + c]) * (c == 0 && isColour ? FirstChannelShare : 1);
    }
    return sum;
  }

  /** The score for colour or bands. It rises with the border's flux and contrast, and with the difference and the size
   * of the two regions. It falls with their own texture, and with the share of the smaller one's outline that they
   * share. */
  CUDASEG_HD float
  ByValues(const Border & border, const float * a, const float * b) const
  {
    using portable::Log;
    const float perNoise = 1 / limits.noise;
    const auto  faces = static_cast<float>(static_cast<int64_t>(border.faces));
    const float flux = static_cast<float>(static_cast<int64_t>(border.flux)) / faces;
    const float contrast = static_cast<float>(static_cast<int64_t>(border.contrast)) / faces;
    const float calmer = Min(a[Regions::Texture], b[Regions::Texture]);
    const float rougher = Max(a[Regions::Texture], b[Regions::Texture]);
    const float difference = SquaredDifference(a, b) + TextureDifference * Squared(rougher - calmer) +
                             SpreadDifference * Squared(a[Regions::Spread] - b[Regions::Spread]);
    const float smaller = Min(a[Regions::Area], b[Regions::Area]);
    const float cells = 1 / (cellArea / a[Regions::Area] + cellArea / b[Regions::Area] + 1 / LargestCells);
    return MergeBias + limits.scoreBias + limits.noiseScore +
           BorderWeight * Log(Max(flux - InnerShare * calmer, 0.0F) * perNoise + BorderFloor) +
           ContrastWeight * Log(contrast * perNoise + 0.1F) +
           DifferenceWeight * 0.5F * Log(difference * Squared(perNoise) + 0.01F) +
           PaletteWeight * Log(PaletteDifference(a, b) + PaletteFloor) + SizeWeight * Log(cells) +
           InequalityWeight * Log(Max(a[Regions::Area], b[Regions::Area]) / smaller) -
           TextureWeight * Log(rougher * perNoise + 1) -
           SpreadWeight * Log(Max(a[Regions::Spread], b[Regions::Spread]) * perNoise + 1) -
           ContactWeight * (Log(faces) - (is3D ? 2.0F / 3 : 0.5F) * Log(smaller));
  }

  /** What the values add to the score with an edge map. It is bounded, so they decide only the doubtful borders: a high
   * edge stays between like regions, and unlike regions merge where the map has none. */
  CUDASEG_HD float
  SupportOfValues(const Border & border, const float * a, const float * b) const
  {
    using portable::Log;
    const float perUnit = 1 / limits.valueNoise;
    const float contrast = static_cast<float>(border.contrast) / static_cast<float>(border.faces);
    const float variance = Squared(a[Regions::Spread]) + Squared(b[Regions::Spread]) + Squared(limits.valueNoise);
    const float support = MapValuesBias + MapContrastWeight * Log(contrast * perUnit + 0.1F) +
                          MapDifferenceWeight * 0.5F * Log(SquaredDifference(a, b) / variance + 0.01F) +
                          MapPaletteWeight * Log(PaletteDifference(a, b) + PaletteFloor);
    return Clamp(support, -MapValuesReach, MapValuesReach);
  }

  /** The score with an edge map. A border stays if the map along it stands out from both regions, which it does not
   * around a region on the flank of a ridge. It must stand out more around a small
   * region, and where it is much of the smaller region's outline. */
  CUDASEG_HD float
  ByEdges(const Border & border, const float * a, const float * b) const
  {
    using portable::Log;
    const auto  faces = static_cast<float>(border.faces);
    const float calmer = Min(a[Regions::Texture], b[Regions::Texture]);
    const float rougher = Max(a[Regions::Texture], b[Regions::Texture]);
    const float ground = MapCalmerShare * calmer + MapRougherShare * rougher;
    const float height = Max(static_cast<float>(border.flux) / faces - ground, 1.0F);
    const float smallness = 1 + MapLargestCells * (cellArea / a[Regions::Area] + cellArea / b[Regions::Area]);
    const float contact = Log(faces) - (is3D ? 2.0F / 3 : 0.5F) * Log(Min(a[Regions::Area], b[Regions::Area]));
    const float score = Log(height / limits.border) - MapSizeWeight * Log(smallness) - MapContactWeight * contact;
    return MapScoreScale * (limits.scoreBias + score + (regions.channels > 0 ? SupportOfValues(border, a, b) : 0));
  }

  /** The score for depth: how much farther either region's points lie from a plane through both than from their own
   * plane, relative to a tolerance. The tolerance is narrower across a step, and wider for a small region. Sensors warp
   * planes, so it is also wider for a fringe that no crease separates from a much larger region. */
  CUDASEG_HD float
  ByPlanes(const Border & border) const
  {
    const PlaneMoments        a = regions.MomentsOf(border.Lower());
    const PlaneMoments        b = regions.MomentsOf(border.Higher());
    const PlaneMoments::Plane joint = a.With(b).Fit();
    const float               smoothness =
      CreaseFlux * limits.noise * static_cast<float>(border.faces) / static_cast<float>(border.flux + 1);
    const auto excess = [&](const PlaneMoments & part) {
      const float width = Clamp(smoothness, StepShare, part.n * 8 < a.n + b.n ? MostWarp : 1);
      return static_cast<float>(part.MeanSquareFrom(joint) - part.MeanSquareFrom(part.Fit())) /
             Squared(width * limits.PlaneTolerance(static_cast<float>(part.w))) /
             (1 + SmallRegionCells * cellArea / static_cast<float>(part.n));
    };
    return 0.5F * portable::Log(Max(Max(excess(a), excess(b)), 1e-6F));
  }

  CUDASEG_HD float
  operator()(const Border & border) const
  {
    const float * a = regions.SummaryOf(border.Lower());
    const float * b = regions.SummaryOf(border.Higher());
    const bool    areAlike = regions.channels == 0 || border.linkableFaces > border.faces / 2;
    const float   score = hasEdges ? ByEdges(border, a, b) : (areAlike ? -100 : ByValues(border, a, b));
    return regions.hasDepth ? Max(score, ByPlanes(border)) : score;
  }
};
} // namespace cudaseg::ray_tracing
