// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/gaussian/gaussian.h"

#include "filters/gaussian/taps.h"

namespace cudaseg
{
namespace
{
void
Run(Context & context, const gaussian::Problem & problem)
{
  if (problem.FirstZ() < 0 || problem.EndZ() > problem.shape.nz || problem.FirstZ() > problem.EndZ())
  {
    throw Error(ErrorKind::InvalidInput, "the margins must lie within the image");
  }
  if (problem.options.border == Border::Constant || problem.options.border == Border::Periodic)
  {
    throw Error(ErrorKind::InvalidInput, "a Gaussian's border must be replicated, reflected or mirrored");
  }
  if (problem.shape.Count() > 0 && problem.FirstZ() < problem.EndZ())
  {
    context.BeginPhase(1);
    Dispatch(context, [&](auto executor) { gaussian::Run(executor, problem); });
  }
}
} // namespace

void
GaussianSmooth(Context &               context,
               ConstPixels             input,
               Pixels                  output,
               const Shape &           shape,
               const GaussianOptions & options)
{
  Run(context, { input, output, shape, options, /* gradient */ false });
}

void
GaussianGradientMagnitude(Context &               context,
                          ConstPixels             input,
                          Pixels                  output,
                          const Shape &           shape,
                          const GaussianOptions & options)
{
  Run(context, { input, output, shape, options, /* gradient */ true });
}
} // namespace cudaseg
