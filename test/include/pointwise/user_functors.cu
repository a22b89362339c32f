// SPDX-License-Identifier: Apache-2.0
#include "user_functors.h"

#include "cudaseg/filters/pointwise/functor.cuh"

template struct cudaseg::CompiledFunctor<cudaseg::test::Remainder, int16_t, int16_t>;
template struct cudaseg::CompiledFunctor<cudaseg::test::Blend, float, int16_t, float>;
