// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/watershed/watershed.h"

#include <memory>

namespace cudaseg
{
/** The basins of a volume in memory, kept so that they can be labelled many ways.
 *
 * They are those of Watershed, except that a voxel with a marker ends every path that reaches it, and is an exit to its
 * plateau. It keeps its height. A marker gives its value to its basin, and to the unmarked basins that join it.
 *
 * It holds 4 bytes a voxel in the context's memory and, once it has merged, up to 72 bytes a basin on the host. */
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

  /** `input` has the same values as before. Only the first call that merges reads all of it, unless lines are drawn.
   * Throws GraphTooLarge if the graph needs more than `graphBytes`. */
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
