// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"

/** The highest minus the lowest of each pixel and its two neighbours along x. The arrays are in the context's memory.
 */
void
LocalRange(cudaseg::Context & context, const float * input, float * output, int64_t width, int64_t count);
