// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/birth_death/planes.h"
#include "cudaseg/birth_death/setting.h"

#include <vector>

namespace cudaseg::nuclei
{
/** What a sample of an image shows. */
struct Survey
{
  Calibration      calibration;
  std::vector<Box> patches; ///< Of the working grid: those that were read, with the most stained first.
};

/** Steps of this length visit 0 .. count - 1 so that those visited so far are always evenly spread. */
int64_t
GoldenStride(int64_t count);

/** Reads patches that are spread evenly over the image, until it has seen `enough` patches' worth of tissue. */
Survey
TakeSurvey(Context & context, const NucleusSource & source, Stain stain, const Grid & grid, int enough);

inline constexpr int64_t PatchSize = 128;
inline constexpr int     PatchesForSlide = 64;
} // namespace cudaseg::nuclei
