// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/number_sets.h"
#include "watershed/merging/contraction.h"
#include "watershed/merging/merger.h"
#include "watershed/phases.h"

/** Builds the minimum spanning forest of the basins, and finds regions and water levels from it. All of it stays in the
 * context's memory. docs/internals/proofs.md shows why the rules give the results of water that rises pass by pass. */
namespace cudaseg::watershed
{
/** Implements Operations::FindForest. If the list cannot hold all the passes, the voxels go through it in parts. A pass
 * that is not in the forest of some parts is not in the whole forest either, so the list need keep only that forest. */
template <typename TExecutor>
void
BuildForest(TExecutor       executor,
            const Terrain & terrain,
            int64_t         first,
            int64_t         end,
            uint64_t        bytes,
            const Forest &  forest)
{
  constexpr int64_t UsualPassesPerBasin = 6;
  Context &         context = executor.context;
  const int64_t     last = end * terrain.shape.Slice();
  int64_t           begin = first * terrain.shape.Slice();
  const uint64_t    spare =
    SpareGraphBytes(forest.nodes, context.OnDevice() ? std::min<uint64_t>(bytes, AvailableDeviceMemory()) : bytes) / 2;
  // The list takes two passes a basin, a byte a voxel, and some of what is spare.
  const int64_t room =
    std::min<int64_t>(forest.nodes + (last - begin) / ContractedPassBytes + 64 +
                        static_cast<int64_t>(std::min<uint64_t>(14 * forest.nodes, spare / ContractedPassBytes)),
                      UINT32_MAX - forest.nodes);
  const Buffer<Pass>     list(context, forest.nodes + room);
  const Buffer<uint32_t> links(context, forest.nodes);
  Buffer<uint64_t>       counter(context, 1);

  const auto lengthFor = [&](int64_t voxels, int64_t passes) {
    const double share = 0.9 * static_cast<double>(room) / static_cast<double>(passes);
    return std::max<int64_t>(static_cast<int64_t>(std::min(share, 1.0) * static_cast<double>(voxels)), 1);
  };
  for (int64_t length = lengthFor(last - begin, UsualPassesPerBasin * forest.nodes), kept = 0; begin < last;)
  {
    length = std::min(length, last - begin);
    counter.Zero();
    ListPasses(executor, terrain, begin, begin + length, { list.Data() + kept, counter.Data(), room });
    const auto found = static_cast<int64_t>(context.Read(counter.Data()));
    if (found > room)
    {
      length = lengthFor(length, found);
      continue;
    }
    context.Copy(list.Data(), forest.passes, kept * sizeof(Pass));
    Contract(executor, list.Data(), kept + found, forest.nodes, nullptr, { links.Data(), forest.passes });
    kept = forest.nodes;
    begin += length;
    if (begin < last)
    {
      TrimHostPool(0); // Memory is short, and the next part's blocks have other sizes.
    }
  }
}

struct AllButTheMasked
{
  CUDASEG_HD bool
  operator()(int64_t root) const
  {
    return root != 0;
  }
};

/** Implements Operations::MergeShallow. */
template <typename TExecutor>
uint64_t
LabelByLevel(TExecutor             executor,
             const Forest &        forest,
             const BasinMeasures * measures,
             const ShallowRule &   isShallow,
             uint64_t *            labels)
{
  Context &              context = executor.context;
  const int64_t          nodes = forest.nodes;
  const Buffer<uint32_t> regionBuffer(context, nodes);
  uint32_t * const       regions = regionBuffer.Data();
  {
    const Buffer<Pass> listBuffer(context, nodes);
    const Buffer<Pass> taken(context, nodes);
    Pass * const       list = listBuffer.Data();
    uint64_t * const   brims = labels;
    ForEach(executor, "watershed: find brims", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
      list[i] = forest.passes[i];
      brims[i] = isShallow.Brim(measures[i].floor);
    });
    Contract(executor, list, nodes, nodes, brims, { regions, taken.Data() });
  }

  // Each region takes its first basin as its root, and is numbered by that.
  const Buffer<uint32_t> firstBuffer(context, nodes);
  uint32_t * const       firsts = firstBuffer.Data();
  context.Fill(firsts, 0xff, firstBuffer.Bytes());
  ForEach(executor, "watershed: find first basins", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    labels[i] = FollowLinks<TExecutor>(regions, static_cast<uint32_t>(i));
    if (i < Atomic<TExecutor>::Load(firsts + labels[i]))
    {
      Atomic<TExecutor>::Min(firsts + labels[i], static_cast<uint32_t>(i));
    }
  });
  ForEach(
    executor, "watershed: rename regions", nodes, [=] CUDASEG_LAMBDA(int64_t i) { regions[i] = firsts[labels[i]]; });
  const Buffer<uint32_t> roots(context, DivideUp(nodes, 32));
  const Buffer<uint32_t> rootsBefore(context, DivideUp(nodes, 32) + 1);
  const uint64_t count = NumberSets(executor, regions, nodes, roots.Data(), rootsBefore.Data(), AllButTheMasked{});
  ForEach(executor, "watershed: widen labels", nodes, [=] CUDASEG_LAMBDA(int64_t i) { labels[i] = regions[i]; });
  return count;
}

/** Implements Operations::FindWaterLevels. A basin's lowest marker becomes a pass to basin 0, whose region never moves.
 * A basin's level is then the highest pass that its regions crossed on their way there. */
template <typename TExecutor>
void
SpreadWaterLevels(TExecutor executor, const Forest & forest, uint64_t * levels)
{
  const int64_t          nodes = forest.nodes;
  const Buffer<Pass>     listBuffer(executor.context, 2 * nodes);
  const Buffer<Pass>     taken(executor.context, nodes);
  const Buffer<uint32_t> links(executor.context, nodes);
  Pass * const           list = listBuffer.Data();
  uint64_t * const       brims = levels;
  ForEach(executor, "watershed: link markers", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    list[i] = forest.passes[i];
    list[nodes + i] = levels[i] != NoHeight ? PassOf(0, i, levels[i]) : NoPass();
    brims[i] = i == 0 ? 0 : NoHeight;
  });
  const Contraction result{ links.Data(), taken.Data() };
  Contract(executor, list, 2 * nodes, nodes, brims, result);
  ForEach(executor, "watershed: find water levels", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    uint64_t level = 0;
    auto     at = static_cast<uint32_t>(i);
    for (; result.links[at] != at; at = result.links[at])
    {
      level = portable::Max(level, result.taken[at].height);
    }
    levels[i] = at == 0 && i != 0 ? level : NoHeight;
  });
}
} // namespace cudaseg::watershed
