// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "region_growing/streaming/streamed.h"

/** Before a unit or a scale is chosen, one pass over the image finds how much neighbouring pixels differ, and where
 * pixels are present. It adds up cells of a fixed size in a fixed order, so it finds the same whatever the back end and
 * budget. */
namespace cudaseg::region_growing
{
struct Survey
{
  Shape                 cell; ///< The size of a cell, within Squeezed(shape).
  Shape                 grid;
  std::vector<uint32_t> presentInCell;
  uint64_t              present = 0;
  /** The mean difference between neighbours, summed over the bands with their weights. It is 0 if all are equal. */
  double contrast = 0;
  bool   isWhole = true; ///< Every value that is present is a whole number.
};

/** The size of a cell for an image. */
Shape
CellFor(const Shape & shape);

/** `depth` is the most slices that may be read at once, which is taken to be at least those of a cell. */
Survey
SurveyImage(Context &              context,
            const GrowingSource &  source,
            const GrowingJob &     job,
            const GrowingOptions & options,
            int64_t                depth);

/** The sums over one row of a cell. */
struct RowSums
{
  double   differences;
  uint16_t pairs;
  uint16_t present;
  uint32_t hasFractions;
};

/** Slices that start where a cell does, and room for their sums. */
struct SurveyedSlices
{
  GrowingInput          input;
  Shape                 shape;
  Shape                 cell;
  const double *        weights;
  std::optional<double> noData;
  RowSums *             sums; ///< For each row, those of each cell.
};

void
SumRows(Cpu cpu, const SurveyedSlices & slices);
void
SumRows(Gpu gpu, const SurveyedSlices & slices);
} // namespace cudaseg::region_growing
