// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"

namespace cudaseg
{
/** A context whose back end is known at compile time. A sequence of phases is a template over these two, and a phase
 * with a body for each back end is a pair of overloads. */
struct Cpu
{
  Context & context;
};

struct Gpu
{
  Context & context;
};

#ifdef CUDASEG_WITH_CUDA
/** Calls `function` with a Cpu or a Gpu. Only sources listed under DISPATCH in CMake see this. In a build without CUDA
 * it names no GPU function. */
template <typename TFunction>
auto
Dispatch(Context & context, const TFunction & function)
{
#  if CUDASEG_WITH_CUDA
  if (context.OnDevice())
  {
    return function(Gpu{ context });
  }
#  endif
  return function(Cpu{ context });
}
#endif
} // namespace cudaseg
