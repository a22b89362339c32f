// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/planes.h"
#include "nuclei/survey/setting.h"

#include <vector>

/** The survey reads a sample of patches before any tile is searched, and calibrates the stain from them. */
namespace cudaseg::nuclei
{
struct StainSurvey
{
  Calibration      calibration;
  std::vector<Box> patches; ///< The patches of the working grid that were read, with the most stained first.
};

/** Reads patches that are spread evenly over the image, until it has seen `enough` patches' worth of tissue. */
StainSurvey
SurveyStain(Context & context, const NucleusSource & source, Stain stain, const Grid & grid, int enough);

inline constexpr int64_t PatchSize = 128;
inline constexpr int     PatchesForSlide = 64;
/** A step that visits each of `count` items once, modulo `count`, and spreads any first few of them evenly. */
int64_t
GoldenStride(int64_t count);
} // namespace cudaseg::nuclei
