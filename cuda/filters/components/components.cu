// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"

#include "cudaseg/filters/components/sequence.h"

namespace cudaseg::components
{
template <typename TIndex, typename TLabel>
void
Paint(Gpu gpu, const RunLabels<TIndex> & runs, const Shape & shape, TLabel background, TLabel * labels)
{
  ForEach(gpu, "components: paint", shape.Count(), [=] CUDASEG_HD(int64_t i) {
    labels[i] = LabelOf(runs.At(VoxelAt(shape, i)), background);
  });
}

uint64_t
Run(Gpu gpu, const Problem & problem)
{
  return RunPhases(gpu, problem);
}
} // namespace cudaseg::components
