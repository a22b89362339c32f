// SPDX-License-Identifier: Apache-2.0
#include "primitives/scan.h"

#include "cudaseg/runtime/parallel.h"

#include <array>
#include <numeric>
#include <utility>

namespace cudaseg
{
namespace
{
template <typename T>
void
ScanFrom(T sum, T * begin, T * end)
{
  for (; begin != end; ++begin)
  {
    sum += std::exchange(*begin, sum);
  }
}

template <typename T>
void
Scan(Cpu cpu, T * values, int64_t count)
{
  std::array<T, 256> sums{};
  const int64_t      grain = std::max<int64_t>(1 << 16, DivideUp(count, sums.size()));
  ParallelRanges(cpu.context, count, grain, [&](int64_t begin, int64_t end) {
    sums[begin / grain] = std::accumulate(values + begin, values + end, T{});
  });
  ScanFrom(T{}, sums.data(), sums.data() + sums.size());
  ParallelRanges(cpu.context, count, grain, [&](int64_t begin, int64_t end) {
    ScanFrom(sums[begin / grain], values + begin, values + end);
  });
}
} // namespace

void
ExclusiveScan(Cpu cpu, uint32_t * values, int64_t count)
{
  Scan(cpu, values, count);
}

void
ExclusiveScan(Cpu cpu, uint64_t * values, int64_t count)
{
  Scan(cpu, values, count);
}
} // namespace cudaseg
