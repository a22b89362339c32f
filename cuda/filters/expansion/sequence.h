// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/expansion/rules.h"
#include "filters/packing/packing.h"
#include "cudaseg/runtime/buffer.h"

/** The three passes of expanding labels, on either back end. */
namespace cudaseg::expansion
{
/** Calls AlongZ for all columns. */
void
SweepColumns(Cpu cpu, ConstPixels labels, const Shape & shape, int32_t * nearestZ);
void
SweepColumns(Gpu gpu, ConstPixels labels, const Shape & shape, int32_t * nearestZ);

/** Calls `rule(line, stack, step)` for each line, with a stack of its own for `size` candidates. */
template <typename TRule>
void
ForEachLine(Cpu cpu, const char * name, int64_t lines, int64_t size, const TRule & rule);
template <typename TRule>
void
ForEachLine(Gpu gpu, const char * name, int64_t lines, int64_t size, const TRule & rule);

template <typename TExecutor>
void
RunPhases(TExecutor executor, const Problem & problem)
{
  Context &             context = executor.context;
  const Shape &         shape = problem.shape;
  const Buffer<int32_t> nearestZ(context, shape.Count());
  const Buffer<int32_t> nearestY(context, shape.ny > 1 ? shape.Count() : 0);
  const Passes          passes{ shape,         problem.spacingX, problem.spacingY, problem.spacingZ,
                                problem.limit, nearestZ.Data(),  nearestY.Data() };
  context.BeginPhase(0.1);
  SweepColumns(executor, problem.labels, shape, nearestZ.Data());
  if (shape.ny > 1)
  {
    context.BeginPhase(0.5);
    ForEachLine(executor, "expand labels: y", shape.nx * shape.nz, shape.ny, AlongY{ passes });
  }
  context.BeginPhase(1);
  packing::VisitWidth(problem.labels.Type(), [&](auto zero) {
    using Bits = decltype(zero);
    const AlongX<Bits> rule{ passes,
                             static_cast<const Bits *>(problem.labels.Data()),
                             static_cast<Bits *>(problem.output) };
    ForEachLine(executor, "expand labels: x", shape.Rows(), shape.nx, rule);
  });
}
} // namespace cudaseg::expansion
