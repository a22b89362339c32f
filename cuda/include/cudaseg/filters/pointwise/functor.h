// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/pointwise/operand.h"
#include "cudaseg/runtime/context.h"

namespace cudaseg
{
/** A user's functor, compiled for both back ends. Code that calls it needs no CUDA compiler. One .cu file includes
 * functor.cuh and names the types:
 *
 *   template struct cudaseg::CompiledFunctor<Hypotenuse, float, int16_t, int16_t>;
 */
template <typename TFunctor, typename TOutput, typename... TInputs>
struct CompiledFunctor
{
  static_assert(std::is_trivially_copyable_v<TFunctor>, "A functor is copied to the GPU byte by byte.");

  /** Sets `output[i] = functor(inputs[i]...)` for 0 .. count - 1. The output may be one of the inputs. */
  static void
  Run(Context & context, int64_t count, const TFunctor & functor, TOutput * output, const Operand<TInputs> &... inputs);
};
} // namespace cudaseg
