// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/components/problem.h"
#include "filters/packing/packing.h"
#include "primitives/components.h"
#include "primitives/label_range.h"

#include <limits>

/** Labels connected components on either back end: it packs objects into bits, unites their runs, and paints them. */
namespace cudaseg::components
{
template <typename TIndex>
void
Paint(Cpu cpu, const RunLabels<TIndex> & runs, const Problem & problem);
template <typename TIndex>
void
Paint(Gpu gpu, const RunLabels<TIndex> & runs, const Problem & problem);

template <typename TIndex, typename TExecutor>
uint64_t
Label(TExecutor executor, const Problem & problem, const BitImage & objects)
{
  const Components<TIndex> found = FindComponents<TIndex>(executor, objects, problem.options.fullyConnected);
  RequireLabelsFit(found.count, problem.labels.Type(), "objects");
  executor.context.BeginPhase(1);
  Paint(executor, found.labels, problem);
  return found.count;
}

template <typename TExecutor>
uint64_t
RunPhases(TExecutor executor, const Problem & problem)
{
  const Shape            grid = BitImage::GridFor(problem.shape);
  const Buffer<uint32_t> words(executor.context, grid.Count() * (problem.mask ? 2 : 1));
  const BitImage         objects{ words.Data(), grid };
  const auto             packNonZero = [&](ConstPixels pixels, const BitImage & image) {
    packing::Pack(executor, pixels, problem.shape, { 0, pixels.Type(), "zero" }, false, image);
  };
  executor.context.BeginPhase(0.15);
  packNonZero(problem.input, objects);
  if (problem.mask)
  {
    const BitImage mask{ words.Data() + grid.Count(), grid };
    packNonZero(*problem.mask, mask);
    ForEach(
      executor, "components: mask", grid.Count(), [=] CUDASEG_LAMBDA(int64_t i) { objects.words[i] &= mask.words[i]; });
  }
  executor.context.BeginPhase(0.6);
  return problem.options.wideIndices || problem.shape.Count() > std::numeric_limits<uint32_t>::max()
           ? Label<uint64_t>(executor, problem, objects)
           : Label<uint32_t>(executor, problem, objects);
}
} // namespace cudaseg::components
