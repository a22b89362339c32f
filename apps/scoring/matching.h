// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <map>

namespace cudaseg::app
{

/** How many pixels have each pair of a true label and a found one. */
using Overlaps = std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>;

/** Label 0 is no object. Each measure is 1 if neither image has any. */
struct Agreement
{
  std::uint64_t trueObjects = 0;
  std::uint64_t foundObjects = 0;

  /** The F-measure of the one-to-one assignment that shares the most pixels; of several, that with the most pairs. */
  double munkres = 1;

  /** The F-measure of the pairs whose intersection is more than half of their union. */
  double f1 = 1;

  /** Panoptic quality: the same, with each pair counting for that share. */
  double quality = 1;
};

Agreement
Compare(const Overlaps & overlaps);

} // namespace cudaseg::app
