// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "cudaseg/runtime/buffer.h"

#include <numeric>

/** One tile has too little work for most launches to fill a GPU, so a device searches a batch of tiles together. The
 * tiles of a batch share launches and blocks of memory, but no values. A CPU's batches have one tile. */
namespace cudaseg::nuclei
{
/** An array for each tile of a batch, all in one block. */
template <typename T>
class TileArrays
{
public:
  TileArrays(Context & context, const std::vector<int64_t> & counts)
    : m_Starts(counts.size())
    , m_Buffer(context, std::accumulate(counts.begin(), counts.end(), int64_t{}))
  {
    std::exclusive_scan(counts.begin(), counts.end(), m_Starts.begin(), int64_t{});
  }

  T *
  Of(size_t tile) const
  {
    return m_Buffer.Data() + m_Starts[tile];
  }

  const Buffer<T> &
  All() const
  {
    return m_Buffer;
  }

private:
  std::vector<int64_t> m_Starts;
  Buffer<T>            m_Buffer;
};

/** The value of `function` for each item. */
template <typename TItem, typename TFunction>
auto
ListOf(const std::vector<TItem> & items, const TFunction & function)
{
  std::vector<decltype(function(items.front()))> values;
  values.reserve(items.size());
  std::transform(items.begin(), items.end(), std::back_inserter(values), function);
  return values;
}

/** Calls `rule(tile, i)` for 0 .. tile.count - 1 of each tile, in no stated order. batch.cuh has the GPU's. */
template <int64_t TGrain, typename TTile, typename TRule>
void
ForEachInTiles(Cpu cpu, const char * name, const std::vector<TTile> & tiles, const TRule & rule)
{
  for (const TTile & tile : tiles)
  {
    ForEachCostly<TGrain>(cpu, name, tile.count, [tile, rule](int64_t i) { rule(tile, i); });
  }
}
} // namespace cudaseg::nuclei
