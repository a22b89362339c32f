// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/pointwise/pointwise.h"
#include "cudaseg/filters/statistics/statistics.h"

namespace cudaseg
{
/** The map that takes the range of an image of `inputType` to `output`, as ITK's RescaleIntensityImageFilter fits it.
 * An image of one value goes to the output's minimum. Throws if the output's limits are NaN or out of order. */
LinearMap
FitRescale(ElementType inputType, const ValueRange & input, const ValueRange & output);
} // namespace cudaseg
