// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "tuning/disparity.h"

#include "cudaseg/region_growing/region_growing.h"

#include <functional>

namespace cudaseg::app
{

struct SearchOptions
{
  std::uint64_t trials = 200;
  std::uint64_t seed = 0;
  bool          holdsShape = false;
  bool          holdsCompactness = false;
  bool          variesWeights = false; /**< Each between 0 and twice its value at the start. */
};

struct Trial
{
  GrowingOptions options;
  Disparity      disparity;
};

/** Looks for the options with the least RBSB, and returns every trial in order. They depend on nothing but the
 * arguments, and their numbers have three significant digits.
 *
 * The scale is doubled or halved from that of `start` until segments are as much too large as too small. Differential
 * evolution then searches around it. */
std::vector<Trial>
SearchParameters(const GrowingOptions &                                   start,
                 const SearchOptions &                                    search,
                 const std::function<Disparity(const GrowingOptions &)> & evaluate);

/** The first of the best. */
const Trial &
BestOf(const std::vector<Trial> & trials);

} // namespace cudaseg::app
