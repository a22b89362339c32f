// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/primitives/for_each.cuh"
#include "primitives/work_list.cuh"
#include "region_growing/sequence.h"

namespace cudaseg::region_growing
{
namespace
{
template <int TBands>
void
ChooseWithBands(Gpu gpu, const Round & round, const uint32_t * nodes, int64_t count, const Overflow & overflow)
{
  ForEach(gpu, "growing: choose", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const uint32_t node = nodes[i];
    if (round.stamps[node] <= round.now && !overflow.Tidied<Gpu>(round.graph, node))
    {
      return;
    }
    const bool afresh = round.ChoosesAfresh(node);
    Choice     choice = round.Incumbent(node, afresh);
    round.graph.ForEachEdge(node, [&](const Edge & edge) {
      if (afresh || round.stamps[edge.to] > round.now)
      {
        round.Consider(node, edge.to, round.Weigh<TBands>(node, edge), choice);
      }
    });
    round.Decide(node, choice);
  });
}
} // namespace

void
ChooseAll(Gpu gpu, const Round & round, const uint32_t * nodes, int64_t count, const Overflow & overflow)
{
  WithBands(round.graph.model,
            [&](auto bands) { ChooseWithBands<decltype(bands)::value>(gpu, round, nodes, count, overflow); });
}

std::unique_ptr<Grower>
MakeGrower(Gpu gpu, const GrowingOptions & options, const Shape & shape, int64_t bands)
{
  return std::make_unique<GrowerOn<Gpu>>(gpu, options, shape, bands);
}
} // namespace cudaseg::region_growing
