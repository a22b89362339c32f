// SPDX-License-Identifier: Apache-2.0
#pragma once

// CUDA's keywords and built-in variables.

#include "vector_types.h"

namespace cudaseg::emulator::detail
{

struct StaticShared;

/** Marks a `__shared__` declaration. Its symbol names the enclosing function, which leads to the variables. */
struct SharedSite
{
  const StaticShared * m_Variables;
};

void
DeclareShared(SharedSite & site);

} // namespace cudaseg::emulator::detail

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA chose these names.
#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

// A macro cannot see the variable that follows it, so it tags the variable's symbol, which src/static_shared.cpp
// looks up. `used` stops the optimiser from assuming that nothing else writes the variable.
#ifdef __clang__
#  define __shared__ static // Only clang-tidy comes here, and it allows no tag on a local variable.
#else
#  define __shared__                                                                                                   \
    {                                                                                                                  \
      static ::cudaseg::emulator::detail::SharedSite cudasegSharedSite;                                                \
      ::cudaseg::emulator::detail::DeclareShared(cudasegSharedSite);                                                   \
    }                                                                                                                  \
    static __attribute__((used, abi_tag("cudaseg_shared")))
#endif
// NOLINTEND(bugprone-reserved-identifier)

// One device thread runs at a time in the whole process, so these need not be thread-local.
extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3  blockDim;
extern dim3  gridDim;

inline constexpr int warpSize = 32;
