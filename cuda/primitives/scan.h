// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"

#include <cstdint>

namespace cudaseg
{
/** Replaces each value by the sum of those before it. To get the total, scan one value more. */
void
ExclusiveScan(Cpu cpu, uint32_t * values, int64_t count);
void
ExclusiveScan(Cpu cpu, uint64_t * values, int64_t count);
void
ExclusiveScan(Gpu gpu, uint32_t * values, int64_t count);
void
ExclusiveScan(Gpu gpu, uint64_t * values, int64_t count);
} // namespace cudaseg
