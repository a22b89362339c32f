// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/rays.h"

/** The energy says how well an ellipse fits the map, from the sums of rays.h. Lower is better. It guides the local
 * search and the deaths. */
namespace cudaseg::nuclei
{
inline constexpr int FeatureCount = 26;

struct Features
{
  float of[FeatureCount];
};

/** Computes the features that the combined energy weighs, in the order of weights.h. */
CUDASEG_HD inline Features
FeaturesOf(const Terms & sums, const Ellipse & e)
{
  const float inside = sums.Mean(Inside);
  const float insideVariance = sums.Variance(Inside, InsideSquared);
  const float outsideVariance = sums.Variance(Outside, OutsideSquared);
  const float radius = static_cast<float>(e.mean) / Steps;
  const float smallness = 3 / radius;
  const float size = Min(radius / 8, 1.0F); // A long border is more evidence than a short one.
  const float elongation = e.Excess() / static_cast<float>(e.mean);
  // clang-format off
  return { {
    1,
    // Stain
    inside, Min(inside, 0.7F), sums.Mean(Core), sums.Mean(Outside), sums.Mean(Crowding),
    sqrtf(insideVariance), sqrtf(outsideVariance), sums.Mean(Dip), sums.Mean(Dip) / (Max(inside, 0.0F) + 0.2F),
    // Edge
    (inside - sums.Mean(Outside)) / sqrtf(insideVariance + outsideVariance + 0.01F),
    sums.Mean(Step), sums.Mean(Step) * size, sums.Mean(WideStep), sums.Mean(Rise), sums.Mean(Skirt),
    sums.Mean(Across), sums.Mean(Along), sums.Mean(Along) / (sums.Mean(Along) + sums.Mean(Across) + 0.01F),
    sums.Mean(Facing), sums.Mean(Facing) * size,
    // Shape
    smallness, smallness * smallness, radius * radius / 100, elongation * elongation,
    Max(1 - static_cast<float>(sums.of[Length]) / (UnitTerm * Rays), 0.0F) } };
  // clang-format on
}

/** How ellipses are rated. */
struct Energy
{
  bool  isBorder;
  float threshold; ///< Where the energy is 0: a Bhattacharyya distance, or a sum of weighted features.
  float weights[FeatureCount];
};

/** The Bhattacharyya distance between two normal distributions. Apart from a floor under the variances, it does not
 * depend on the scale of the strengths. It is 0 unless the inside is the more stained. */
CUDASEG_HD inline float
Bhattacharyya(float insideMean, float insideVariance, float outsideMean, float outsideVariance)
{
  constexpr float Floor = 0.005F;
  const float     inside = insideVariance + Floor;
  const float     outside = outsideVariance + Floor;
  const float     contrast = insideMean - outsideMean;
  const float     distance = contrast * contrast / (4 * (inside + outside)) -
                             0.5F * portable::Log(2 * sqrtf(inside * outside) / (inside + outside));
  return contrast > 0 ? distance : 0;
}

/** Falls from 1 at no distance, through 0 at the threshold, towards -1. */
CUDASEG_HD inline float
Quality(float distance, float threshold)
{
  const float beyond = portable::Exp((threshold - distance) / (3 * threshold)) - 1;
  return distance < threshold ? 1 - distance / threshold : beyond;
}

/** The data term, from -1 for a sure nucleus to 1. */
template <bool TIsBorder>
CUDASEG_HD inline float
DataEnergy(const Energy & energy, const Terms & sums, const Ellipse & e)
{
  float value = 0;
  if constexpr (TIsBorder)
  {
    value = Quality(Bhattacharyya(sums.Mean(Inside),
                                  sums.Variance(Inside, InsideSquared),
                                  sums.Mean(Outside),
                                  sums.Variance(Outside, OutsideSquared)),
                    energy.threshold);
  }
  else
  {
    const Features features = FeaturesOf(sums, e);
    float          shortfall = energy.threshold;
    CUDASEG_UNROLLED
    for (int f = 0; f < FeatureCount; ++f)
    {
      shortfall -= energy.weights[f] * features.of[f];
    }
    value = shortfall / (2 + fabsf(shortfall));
  }
  // The image must show a third of the border.
  return sums.of[Length] < UnitTerm * Rays / 3 ? 1 : value;
}
} // namespace cudaseg::nuclei
