// SPDX-License-Identifier: Apache-2.0
#include "filters/relabel/sequence.h"

#include <array>
#include <numeric>

namespace cudaseg::relabel
{
/** A radix sort on the bytes in which the keys differ. */
void
StableSort(Cpu cpu, uint64_t * keys, uint64_t * items, int64_t count)
{
  const uint64_t differing = std::accumulate(
    keys, keys + count, uint64_t{}, [&](uint64_t bits, uint64_t key) { return bits | (key ^ keys[0]); });
  const Buffer<uint64_t> spare(cpu.context, 2 * count);
  uint64_t *             from[2] = { keys, items };
  uint64_t *             to[2] = { spare.Data(), spare.Data() + count };
  for (int shift = 0; shift < 64; shift += 8)
  {
    if ((differing >> shift & 255) == 0)
    {
      continue;
    }
    std::array<int64_t, 256> next{};
    std::for_each(from[0], from[0] + count, [&](uint64_t key) { ++next[key >> shift & 255]; });
    std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{});
    for (int64_t i = 0; i < count; ++i)
    {
      const int64_t place = next[from[0][i] >> shift & 255]++;
      to[0][place] = from[0][i];
      to[1][place] = from[1][i];
    }
    std::swap(from, to);
    cpu.context.Tick();
  }
  if (from[1] != items)
  {
    std::copy_n(from[1], count, items);
  }
}

Relabelling::Objects
Measure(Cpu cpu, ConstPixels labels, int64_t count, const RelabelOptions & options)
{
  return MeasurePhases(cpu, labels, count, options);
}
} // namespace cudaseg::relabel
