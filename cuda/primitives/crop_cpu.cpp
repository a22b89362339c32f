// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/parallel.h"

#include <cstring>

namespace cudaseg
{
void
Crop(Cpu cpu, const char * input, char * output, int64_t pixelBytes, const Window & window)
{
  const int64_t rowBytes = window.size.nx * pixelBytes;
  ParallelRanges(cpu.context, window.size.Rows(), DivideUp(BytesPerTask, rowBytes), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
    {
      std::memcpy(output + row * rowBytes, input + window.RowStart(row) * pixelBytes, rowBytes);
    }
  });
}
} // namespace cudaseg
