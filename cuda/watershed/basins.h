// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/watershed/watershed.h"

#include <memory>

namespace cudaseg
{
/** The basins of a volume in memory, kept so that they can be labelled many ways.
 *
 * They are those of Watershed, and do not depend on any markers. For markers, the graph of the basins gives each one's
 * water level, and a second descent, on the relief that is flooded to those levels, ends at the marked voxels.
 *
 * It holds 4 bytes a voxel and, once it has a graph, 32 bytes a basin in the context's memory. Only a minimum size
 * or a number of regions brings a copy of the graph to the host. */
class Basins
{
public:
  Basins(Context & context, const WatershedInput & input, const Shape & shape, const WatershedOptions & options);
  ~Basins();
  Basins(const Basins &) = delete;
  Basins &
  operator=(const Basins &) = delete;

  /** Where the basins are, and so where Paint's context must be. */
  Place
  GetPlace() const;

  /** The relief and the mask have the same values as before, and the markers may be any. Merging reads them only the
   * first time, unless lines are drawn. Throws GraphTooLarge if the graph needs more than `graphBytes`. */
  LabelCount
  Paint(Context &              context,
        const WatershedInput & input,
        const Labelling &      labelling,
        Pixels                 labels,
        uint64_t               graphBytes = ~uint64_t{});

private:
  struct State;
  std::unique_ptr<State> m_State;
};
} // namespace cudaseg
