// SPDX-License-Identifier: Apache-2.0
#include "region_growing/scale/row_sums.h"

namespace cudaseg::region_growing
{
void
SumRows(Cpu cpu, const SurveyedSlices & slices)
{
  slices.input.pixels.Visit(PixelTypes{}, [&](const auto * pixels) { SumRowsOf(cpu, pixels, slices); });
}
} // namespace cudaseg::region_growing
