// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/pixels.h"

#include <vector>

namespace cudaseg::threshold
{
/** The bins of a histogram between two values, as scikit-image lays them out for a type of pixel. */
struct Bins
{
  static constexpr int64_t RealBins = 256;

  Bins(ElementType pixelType, double minimum, double maximum);

  /** Otsu's threshold for the counts of these bins, of which at least one is not 0. */
  double
  Otsu(const std::vector<uint64_t> & counts) const;

  ElementType type;
  int64_t     count = RealBins;

  int64_t first = 0; ///< For integers, the least value of bin 0.
  int     shift = 0; ///< For integers, a bin holds 2^shift values.

  std::vector<double> edges;   ///< For floating-point pixels, the least value of each bin, and then the maximum.
  std::vector<double> centres; ///< For floating-point pixels, the value that stands for each bin.
};
} // namespace cudaseg::threshold
