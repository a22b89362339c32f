// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cudaseg
{
/** The labels of a result, without 0. They are 1 .. count, unless the user gave them, as with markers. */
struct LabelCount
{
  uint64_t              count = 0;
  uint64_t              largest = 0;
  std::vector<uint64_t> given = {}; ///< The labels in rising order if the user gave them, and otherwise empty.

  /** The label in a row of a table, which counts from 0. */
  uint64_t
  LabelIn(uint64_t row) const
  {
    return given.empty() ? row + 1 : given[row];
  }
  uint64_t
  RowOf(uint64_t label) const
  {
    return given.empty() ? label - 1 : std::lower_bound(given.begin(), given.end(), label) - given.begin();
  }
};
} // namespace cudaseg
