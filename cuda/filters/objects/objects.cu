// SPDX-License-Identifier: Apache-2.0
#include "primitives/atomic.cuh"
#include "primitives/bit_image.cuh"
#include "cudaseg/primitives/for_each.cuh"

#include "filters/objects/sequence.h"

namespace cudaseg::objects
{
template <typename TRule>
struct RuleAtWord
{
  Shape grid;
  TRule rule;

  __device__ void
  operator()(int64_t word) const
  {
    rule(word, VoxelAt(grid, word));
  }
};

template <typename TRule>
void
ForEachWord(Gpu gpu, const char * name, const Shape & grid, const TRule & rule)
{
  ForEach(gpu, name, grid.Count(), RuleAtWord<TRule>{ grid, rule });
}

void
PackChanges(Gpu gpu, ConstPixels input, const Shape & shape, const BitImage & changes)
{
  const AnyValues values{ input.Data(), input.Type().bytes };
  PackBits(gpu, "objects: pack changes", shape, changes, [=] CUDASEG_LAMBDA(int64_t i) {
    return i > 0 && values[i] != values[i - 1];
  });
}

uint64_t
Run(Gpu gpu, const Images & images, Connectivity connectivity)
{
  return RunPhases(gpu, images, connectivity);
}

void
Run(Gpu gpu, const Images & images, const FillHolesOptions & options)
{
  RunPhases(gpu, images, options);
}

void
Run(Gpu gpu, const Images & images, const RemoveSmallOptions & options)
{
  RunPhases(gpu, images, options);
}

void
Run(Gpu gpu, const Images & images, const ClearBorderOptions & options)
{
  RunPhases(gpu, images, options);
}
} // namespace cudaseg::objects
