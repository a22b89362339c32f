// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/distance/rules.h"
#include "cudaseg/primitives/for_each.h"
#include "cudaseg/runtime/buffer.h"

/** Makes a distance map on either back end: it packs the sites into bits, and then makes one pass along each axis. */
namespace cudaseg::distance
{
void
AlongRows(Cpu cpu, const BitImage & sites, const Shape & shape, const float * squares, float * output);
void
AlongRows(Gpu gpu, const BitImage & sites, const Shape & shape, const float * squares, float * output);

/** Runs the pass along y or z. Only on the CPU may the output be the input. */
void
AcrossRows(Cpu cpu, const float * input, float * output, int64_t nx, const Pass & pass, const Finish & finish);
void
AcrossRows(Gpu gpu, const float * input, float * output, int64_t nx, const Pass & pass, const Finish & finish);

template <typename TExecutor>
void
RunPhases(TExecutor executor, const Problem & problem)
{
  Context &           context = executor.context;
  const Shape         shape = problem.shape;
  const Buffer<float> xSquares(context, Squares(shape.nx, problem.options.spacing[0]));
  const Buffer<float> ySquares(context, Squares(shape.ny, problem.options.spacing[1]));
  const Buffer<float> zSquares(context, Squares(shape.nz, problem.options.spacing[2]));
  const auto          middle = [](const Buffer<float> & table) { return table.Data() + table.Count() / 2; };

  context.BeginPhase(0.1);
  const Shape            grid = BitImage::GridFor(shape);
  const Buffer<uint32_t> words(context, grid.Count() * (problem.toContour ? 2 : 1));
  const BitImage         background{ words.Data(), grid };
  const BitImage         sites{ words.Data() + words.Count() - grid.Count(), grid };
  const packing::Equals  isBackground(problem.options.background, problem.input.Type(), "background value");
  packing::Pack(executor, problem.input, shape, isBackground, true, background);
  if (problem.toContour)
  {
    context.BeginPhase(0.15);
    ForEach(executor, "distance: contour", grid.Count(), [=] CUDASEG_LAMBDA(int64_t word) {
      sites.words[word] = ContourWord(background, shape.nx, word);
    });
  }

  const Finish finish{
    background, problem.options.squared, !problem.insideIsPositive, problem.toContour && problem.insideIsPositive
  };
  const Buffer<float> spare(context, context.OnDevice() ? shape.Count() : 0);
  float *             other = context.OnDevice() ? spare.Data() : problem.output;
  const bool          deep = shape.nz > 1;
  float *             first = deep ? problem.output : other;
  context.BeginPhase(0.3);
  AlongRows(executor, sites, shape, middle(xSquares), first);
  context.BeginPhase(deep ? 0.6 : 1);
  const Pass y{ shape.ny, 1, shape.nz, shape.ny, middle(ySquares), !deep };
  AcrossRows(executor, first, deep ? other : problem.output, shape.nx, y, finish);
  if (deep)
  {
    context.BeginPhase(1);
    AcrossRows(executor,
               other,
               problem.output,
               shape.nx,
               { shape.nz, shape.ny, shape.ny, 1, middle(zSquares), /* isLast */ true },
               finish);
  }
}
} // namespace cudaseg::distance
