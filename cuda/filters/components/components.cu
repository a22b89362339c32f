// SPDX-License-Identifier: Apache-2.0
#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"

#include "filters/components/sequence.h"

namespace cudaseg::components
{
namespace
{
template <typename TIndex, typename TLabel>
void
PaintAs(Gpu gpu, const RunLabels<TIndex> & runs, const Shape & shape, TLabel background, TLabel * labels)
{
  ForEach(gpu, "components: paint", shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    labels[i] = LabelOf(runs.At(VoxelAt(shape, i)), background);
  });
}
} // namespace

template <typename TIndex>
void
Paint(Gpu gpu, const RunLabels<TIndex> & runs, const Problem & problem)
{
  problem.labels.Visit(LabelTypes{}, [&](auto * labels) {
    PaintAs(gpu, runs, problem.shape, static_cast<Pointee<decltype(labels)>>(problem.options.background), labels);
  });
}

uint64_t
Run(Gpu gpu, const Problem & problem)
{
  return RunPhases(gpu, problem);
}
} // namespace cudaseg::components
