// SPDX-License-Identifier: Apache-2.0
#include "primitives/scan.h"

#include "runtime/thrust.cuh"

#include <thrust/scan.h>

namespace cudaseg
{
namespace
{
template <typename T>
void
Scan(Gpu gpu, T * values, int64_t count)
{
  WithThrust(gpu, "scan", [&](const auto & policy) { thrust::exclusive_scan(policy, values, values + count, values); });
}
} // namespace

void
ExclusiveScan(Gpu gpu, uint32_t * values, int64_t count)
{
  Scan(gpu, values, count);
}

void
ExclusiveScan(Gpu gpu, uint64_t * values, int64_t count)
{
  Scan(gpu, values, count);
}
} // namespace cudaseg
