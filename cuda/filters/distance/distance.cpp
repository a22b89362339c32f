// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/distance/distance.h"

#include "filters/distance/rules.h"

namespace cudaseg
{
namespace
{
void
Run(Context & context, const distance::Problem & problem)
{
  if (problem.shape.Count() > 0)
  {
    Dispatch(context, [&](auto executor) { distance::Run(executor, problem); });
  }
}
} // namespace

void
DistanceToBackground(Context &               context,
                     ConstPixels             input,
                     float *                 output,
                     const Shape &           shape,
                     const DistanceOptions & options)
{
  Run(context, { input, output, shape, options, /* toContour */ false, /* insideIsPositive */ true });
}

void
SignedDistanceToContour(Context &               context,
                        ConstPixels             input,
                        float *                 output,
                        const Shape &           shape,
                        const DistanceOptions & options,
                        bool                    insideIsPositive)
{
  Run(context, { input, output, shape, options, /* toContour */ true, insideIsPositive });
}
} // namespace cudaseg
