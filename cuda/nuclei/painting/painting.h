// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/painting/nucleus_polygon.h"
#include "cudaseg/nuclei/options.h"
#include "cudaseg/runtime/context.h"

#include <vector>

/** The last stage turns records into pixels. A pixel belongs to the covering nucleus in which its RelativeRadius is
 * least, and to the first of those that tie. An absent pixel belongs to none. The records must be in order, and include
 * all that reach into the box. */
namespace cudaseg::nuclei
{
/** Adds the pixels of a box to the records' areas, and marks those that are cut there. */
void
Measure(Context &             context,
        const NucleusSource & source,
        const Grid &          grid,
        const Box &           box,
        std::vector<Record> & records);

/** Writes the labels of a box, which are `firstLabel` and on for the records, and 0 elsewhere. */
void
Paint(Context &                   context,
      const NucleusSource &       source,
      const Grid &                grid,
      const Box &                 box,
      const std::vector<Record> & records,
      uint64_t                    firstLabel,
      Pixels                      labels);
} // namespace cudaseg::nuclei
