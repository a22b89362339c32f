// SPDX-License-Identifier: Apache-2.0
#include "filters/pointwise/problem.h"
#include "cudaseg/filters/pointwise/transform.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/pointwise/pointwise_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::pointwise::HWY_NAMESPACE
{
/** The loop and its rule, inlined into a function that the compiler vectorises for this instruction set. */
template <typename TLoop>
HWY_FLATTEN void
VectorLoop(const void * functor, int64_t batches, void * output, const void * const * inputs)
{
  TLoop::Run(functor, batches, output, inputs);
}
} // namespace cudaseg::pointwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::pointwise
{
namespace
{
template <typename TLoop>
void
BestLoop(const void * functor, int64_t batches, void * output, const void * const * inputs)
{
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(VectorLoop<TLoop>)(functor, batches, output, inputs);
}

struct VectorTransform
{
  template <typename TRule, typename TOutput, typename... TInputs>
  static void
  Run(Cpu cpu, const char *, int64_t count, const TRule & rule, TOutput * output, const Operand<TInputs> &... inputs)
  {
    RunLoop(cpu.context, BestLoop<Loop<TRule, TOutput, TInputs...>>, &rule, count, output, { inputs... });
  }
};
} // namespace

void
Run(Cpu cpu, const Problem & problem)
{
  Selector<VectorTransform, Cpu>::Run(cpu, problem);
}
} // namespace cudaseg::pointwise
#endif
