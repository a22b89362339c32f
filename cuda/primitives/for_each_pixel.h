// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg
{
/** Calls `rule(x, y)` for each pixel of a picture, in no stated order. for_each_pixel.cuh has the GPU's. */
template <typename TRule>
void
ForEachPixel(Cpu cpu, const char * /* name */, int width, int height, const TRule & rule)
{
  ParallelRanges(cpu.context, height, DivideUp(8192, std::max(width, 1)), [&](int64_t begin, int64_t end) {
    const TRule local = rule; // Stores through byte pointers cannot alias a local.
    const int   count = width;
    for (auto y = static_cast<int>(begin); y < end; ++y)
    {
      for (int x = 0; x < count; ++x)
      {
        local(x, y);
      }
    }
  });
}
} // namespace cudaseg
