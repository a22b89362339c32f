// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/primitives/for_each.cuh"

#include "filters/expansion/sequence.h"

namespace cudaseg::expansion
{
namespace
{
/** The stacks of the lines that are solved at once hold at most this many candidates, unless one line needs more. */
constexpr int64_t MostCandidates = 1 << 24;

template <typename TBits>
void
SweepPixels(Gpu gpu, const TBits * labels, const Shape & shape, int32_t * nearestZ)
{
  ForEachCostly(gpu, "expand labels: z", shape.Slice(), [=] CUDASEG_LAMBDA(int64_t column) {
    AlongZ(labels, nearestZ, shape.Slice(), static_cast<int32_t>(shape.nz), column, column + 1);
  });
}

/** The stacks of neighbouring threads are interleaved, so that a warp reads and writes them together. */
template <typename TRule>
struct LineOfBatch
{
  TRule       rule;
  int64_t     firstLine;
  int64_t     batch;
  Candidate * stacks;

  __device__ void
  operator()(int64_t i) const
  {
    rule(firstLine + i, stacks + i, batch);
  }
};
} // namespace

void
SweepColumns(Gpu gpu, ConstPixels labels, const Shape & shape, int32_t * nearestZ)
{
  packing::VisitWidth(labels.Type(), [&](auto zero) {
    SweepPixels(gpu, static_cast<const decltype(zero) *>(labels.Data()), shape, nearestZ);
  });
}

template <typename TRule>
void
ForEachLine(Gpu gpu, const char * name, int64_t lines, int64_t size, const TRule & rule)
{
  const int64_t           batch = std::clamp<int64_t>(MostCandidates / size, 1, lines);
  const Buffer<Candidate> stacks(gpu.context, batch * size);
  for (int64_t first = 0; first < lines; first += batch)
  {
    ForEachCostly(gpu, name, std::min(batch, lines - first), LineOfBatch<TRule>{ rule, first, batch, stacks.Data() });
  }
}

void
Run(Gpu gpu, const Problem & problem)
{
  RunPhases(gpu, problem);
}
} // namespace cudaseg::expansion
