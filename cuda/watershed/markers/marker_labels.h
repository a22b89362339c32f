// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/label_count.h"

namespace cudaseg::watershed
{
/** The labels of the basins of a flooded relief. Those of the marker values follow the minima. A minimum is left only
 * where the mask cuts a part off from every marker, and gets label 0. */
struct MarkerLabels
{
  uint64_t                      minima;
  const std::vector<uint64_t> & values;

  uint64_t
  operator()(uint64_t basin) const
  {
    return basin <= minima ? 0 : values[basin - minima - 1];
  }

  LabelCount
  Count() const
  {
    return { values.size(), values.empty() ? 0 : values.back(), values };
  }
};
} // namespace cudaseg::watershed
