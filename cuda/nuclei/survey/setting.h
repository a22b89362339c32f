// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/energy.h"
#include "nuclei/map/grid.h"
#include "cudaseg/nuclei/options.h"

/** The Setting is the result of the first stage, and is all that the search of a tile needs besides its pixels. */
namespace cudaseg::nuclei
{
/** The constants of the process, for one kind of energy. */
struct Model
{
  Energy energy;
  float  faintestBirth;      ///< No ellipse is born below this confidence. The rate is full from twice it.
  float  overlapWeight = 4;  ///< The energy that is added for each share of the area that is covered.
  float  freeOverlap = 0.1F; ///< The share that may be covered at no cost.

  // Annealing. Each iteration multiplies by the factors, and adds the step to the logarithm of delta, which starts at
  // 0.
  float births = 1; ///< The chance of a birth in a cell at the full rate.
  float birthsFactor = 0.66F;
  float beta = 25;
  float betaFactor = 1.5F;
  float logDeltaStep = -0.4F;
  float coveredBirths = 0.3F; ///< The share of births that are left inside an ellipse.

  // The steps of the random local search: for every newborn, for those that it brings below `poorEnergy`, and for
  // survivors.
  int   newbornSteps = 12;
  int   keptNewbornSteps = 28;
  int   survivorSteps = 18;
  float poorEnergy = 0.5F;

  // A tile stops at fewer than one change for `stopRatio` survivors, within these bounds on the iterations.
  int stopRatio = 500;
  int leastIterations = 6;
  int mostIterations = 24;
};

Model
ModelFor(const NucleusOptions & options);

/** The smallest semi-axis by default, in working pixels. */
inline constexpr float SmallestRadius = 1.6F;

/** Everything that is chosen once for an image. */
struct Setting
{
  Stain    stain;
  Grid     grid;
  float    white; ///< For colour, the top of the range of values.
  Model    model;
  uint64_t seed;
  float    leastRadius = SmallestRadius;   ///< In working pixels.
  float    greatestRadius = LargestRadius; ///< If it is more, fluorescence is searched at coarser scales too.

  /** For planes whose pixels are 2^scale working pixels wide. */
  Setting
  AtScale(int scale) const
  {
    Setting    coarser = *this;
    const auto factor = static_cast<float>(1 << scale);
    coarser.grid.x.step <<= scale;
    coarser.grid.y.step <<= scale;
    coarser.leastRadius = std::max(leastRadius / factor, 1.0F);
    coarser.greatestRadius = std::min(greatestRadius / factor, float{ LargestRadius });
    return coarser;
  }
};
} // namespace cudaseg::nuclei
