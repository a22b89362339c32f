// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

/** Calibration uses connected spots of stain to tell many small nuclei from a stroke of ink or a bright speck. */
namespace cudaseg::nuclei
{
/** The side of a patch of samples. */
inline constexpr int SamplesAcross = 64;

/** The connected parts of the samples that are above a threshold. */
struct Spots
{
  struct Spot
  {
    double count;
    double sum;
    bool   isLong; ///< It spans half of its patch.
  };

  std::vector<Spot>    all;
  std::vector<int32_t> of; ///< The spot of each sample, or -1 if it is in none.
};

/** Finds the spots. `places` has each sample's index in a stack of patches, in rising order. */
Spots
FindSpots(const std::vector<float> & values, const std::vector<int32_t> & places, float threshold);
} // namespace cudaseg::nuclei
