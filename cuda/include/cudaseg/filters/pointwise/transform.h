// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/pointwise/operand.h"
#include "cudaseg/runtime/executor.h"

#include <initializer_list>
#include <utility>

namespace cudaseg
{
namespace pointwise
{
/** Loops take whole batches of this many pixels, so the compiler vectorises them with no remainder. */
inline constexpr int64_t Batch = 64;

using LoopFunction = void (*)(const void * functor, int64_t batches, void * output, const void * const * inputs);

/** The CPU's inner loop, as a LoopFunction. */
template <typename TFunctor, typename TOutput, typename... TInputs>
struct Loop
{
  static void
  Run(const void * functor, int64_t batches, void * output, const void * const * inputs)
  {
    Unpack(functor, batches, output, inputs, std::index_sequence_for<TInputs...>{});
  }

private:
  template <size_t... VIndex>
  static void
  Unpack(const void *         functor,
         int64_t              batches,
         void *               output,
         const void * const * inputs,
         std::index_sequence<VIndex...>)
  {
    Apply(*static_cast<const TFunctor *>(functor),
          batches,
          static_cast<TOutput *>(output),
          static_cast<const TInputs *>(inputs[VIndex])...);
  }

  // The functor is a copy, which no store can alias. The output may be an input, but never overlaps one otherwise.
  static void
  Apply(const TFunctor functor, int64_t batches, TOutput * output, const TInputs *... inputs) // NOLINT(performance-*)
  {
    const int64_t count = batches * Batch;
#if defined(__clang__)
#  pragma clang loop vectorize(assume_safety)
#elif defined(__GNUC__) && !defined(__CUDACC__)
#  pragma GCC ivdep
#endif
    for (int64_t i = 0; i < count; ++i)
    {
      output[i] = static_cast<TOutput>(functor(inputs[i]...));
    }
  }
};

/** Runs a loop over `count` pixels on the context's threads. Constants and the last part of a batch become arrays. */
void
RunLoop(Context &                         context,
        LoopFunction                      loop,
        const void *                      functor,
        int64_t                           count,
        Pixels                            output,
        std::initializer_list<AnyOperand> inputs);
} // namespace pointwise

/** Sets `output[i] = functor(inputs[i]...)` for 0 .. count - 1. The output may be one of the inputs. The functor may be
 * called more than once for a pixel. transform.cuh has the GPU's. */
template <typename TFunctor, typename TOutput, typename... TInputs>
void
Transform(Cpu cpu,
          const char * /* name */,
          int64_t          count,
          const TFunctor & functor,
          TOutput *        output,
          const Operand<TInputs> &... inputs)
{
  pointwise::RunLoop(
    cpu.context, pointwise::Loop<TFunctor, TOutput, TInputs...>::Run, &functor, count, output, { inputs... });
}
} // namespace cudaseg
