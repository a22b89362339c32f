// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cudaseg::nuclei
{
/** The side of a patch of samples. */
inline constexpr int SamplesAcross = 64;

/** The connected parts of the samples above a threshold. They tell many small nuclei from a stroke of ink or a speck.
 */
struct Spots
{
  struct Spot
  {
    double count;
    double sum;
    bool   isLong; ///< It spans half of its patch.
  };

  std::vector<Spot>    all;
  std::vector<int32_t> of; ///< For each sample; -1 if it is in none.
};

/** `places` are the samples' rising indices in a stack of patches. */
Spots
FindSpots(const std::vector<float> & values, const std::vector<int32_t> & places, float threshold);
} // namespace cudaseg::nuclei
