// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/pointwise/functor.h"
#include "cudaseg/filters/pointwise/transform.h"
#ifdef __CUDACC__
#  include "cudaseg/filters/pointwise/transform.cuh"
#endif

namespace cudaseg
{
template <typename TFunctor, typename TOutput, typename... TInputs>
void
CompiledFunctor<TFunctor, TOutput, TInputs...>::Run(Context &        context,
                                                    int64_t          count,
                                                    const TFunctor & functor,
                                                    TOutput *        output,
                                                    const Operand<TInputs> &... inputs)
{
  context.BeginPhase(1);
  if (!context.OnDevice())
  {
    Transform(Cpu{ context }, "functor", count, functor, output, inputs...);
    return;
  }
#ifdef __CUDACC__
  Transform(Gpu{ context }, "functor", count, functor, output, inputs...);
#else
  throw Error(ErrorKind::Backend,
              "the functor was not compiled for CUDA; compile it with nvcc, or use the cpu back end");
#endif
}
} // namespace cudaseg
