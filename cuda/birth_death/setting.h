// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/birth_death/calibration.h"
#include "cudaseg/birth_death/energy.h"
#include "cudaseg/birth_death/grid.h"
#include "cudaseg/birth_death/options.h"

namespace cudaseg::nuclei
{
/** The constants of the process, for one kind of map. */
struct Model
{
  Energy energy;
  float  faintestBirth;      ///< No ellipse is born below this level. The rate is full from 0.4 above it.
  float  overlapWeight = 4;  ///< The energy of being wholly covered,
  float  freeOverlap = 0.1F; ///< less this share.
  float  outlineGrowth = 0;  ///< In pixels.
  float  outlinePull = 1;    ///< How far an outline follows the edge that it finds.

  // Annealing. The first four change by their factors in each iteration.
  float births = 0.7F; ///< For each stained cell.
  float birthsFactor = 0.75F;
  float beta = 10;
  float betaFactor = 1.4F;
  float logDeltaStep = -0.3F;
  float coveredBirths = 0.3F; ///< The share of births that are left inside an ellipse.
  int   newbornSteps = 30;
  int   survivorSteps = 12;
  int   leastIterations = 8;
  int   mostIterations = 24;
  int   stopRatio = 500;
};

Model
ModelFor(const NucleusOptions & options, bool hasProbability);

/** The smallest semi-axis by default, in working pixels. */
inline constexpr float SmallestRadius = 1.6F;

/** All that is settled once for an image. */
struct Setting
{
  Stain       stain;
  Grid        grid;
  Calibration calibration;
  Model       model;
  uint64_t    seed;
  float       leastRadius = SmallestRadius; ///< In working pixels.
  float       greatestRadius = LargestRadius;
};
} // namespace cudaseg::nuclei
