// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/primitives/for_each.cuh"
#include "region_growing/scale/row_sums.h"

namespace cudaseg::region_growing
{
void
SumRows(Gpu gpu, const SurveyedSlices & slices)
{
  slices.input.pixels.Visit(PixelTypes{}, [&](const auto * pixels) { SumRowsOf(gpu, pixels, slices); });
}
} // namespace cudaseg::region_growing
