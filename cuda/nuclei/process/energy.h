// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/rays.h"

/** The data energy says how well an ellipse fits the image, from -1 for a sure nucleus to 1. It guides the local search
 * and the deaths. */
namespace cudaseg::nuclei
{
/** How ellipses are rated. */
struct Energy
{
  bool  isBorder;
  float threshold; ///< Where the energy is 0: a Bhattacharyya distance, or the support of the network's votes.
};

CUDASEG_HD inline float
VoteEnergy(float support, float threshold)
{
  return Clamp((threshold - support) / (1 - threshold), -1.0F, 1.0F);
}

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

/** The paper's energy. The image must show a third of the border. */
CUDASEG_HD inline float
BorderEnergy(const Terms & sums, float threshold)
{
  const float distance = Bhattacharyya(sums.Mean(Inside),
                                       sums.Variance(Inside, InsideSquared),
                                       sums.Mean(Outside),
                                       sums.Variance(Outside, OutsideSquared));
  const float energy = Quality(distance, threshold);
  return sums.of[Length] < UnitTerm * Rays / 3 ? 1 : energy;
}
} // namespace cudaseg::nuclei
