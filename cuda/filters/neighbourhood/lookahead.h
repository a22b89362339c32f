// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/geometry.h"

namespace cudaseg::neighbourhood
{
/** A filter that converts rows, computes, and converts them back would wait for memory in the first and last step, and
 * leave it idle in between. So while it computes two rows, it asks the cache for those two rows of the output and for
 * the next two rows of the input. */
class Lookahead
{
public:
  /** `next` is where the next rows start in the input, and `written` where the current ones do in the window. */
  Lookahead(ConstPixels input, Pixels output, const Window & window, const Voxel & next, const Voxel & written)
    : m_InputBytes(input.Type().bytes)
    , m_OutputBytes(output.Type().bytes)
  {
    // These are numbers and not pointers, because they may lie outside the images. A prefetch never faults.
    for (int row = 0; row < 2; ++row)
    {
      m_Input[row] = reinterpret_cast<uintptr_t>(input.Data()) +
                     IndexOf(window.whole, { next.x, next.y + row, next.z }) * m_InputBytes;
      m_Output[row] = reinterpret_cast<uintptr_t>(output.Data()) +
                      IndexOf(window.size, { written.x, written.y + row, written.z }) * m_OutputBytes;
    }
  }

  /** Asks for `count` pixels from `x` on in each of the rows. GCC would drop a call that only prefetches. */
  __attribute__((always_inline)) void
  Fetch(int64_t x, int64_t count) const
  {
    FetchRows(m_Input, x * m_InputBytes, count * m_InputBytes);
    FetchRows(m_Output, x * m_OutputBytes, count * m_OutputBytes);
  }

private:
  __attribute__((always_inline)) static void
  FetchRows(const uintptr_t (&rows)[2], int64_t first, int64_t bytes)
  {
    constexpr int64_t LineBytes = 64;
    constexpr int     SecondLevel = 2;
    for (int64_t offset = first; offset < first + bytes; offset += LineBytes)
    {
      for (const uintptr_t row : rows)
      {
        __builtin_prefetch(
          reinterpret_cast<const void *>(row + offset), 0, SecondLevel); // NOLINT(performance-no-int-to-ptr)
      }
    }
  }

  int64_t   m_InputBytes;
  int64_t   m_OutputBytes;
  uintptr_t m_Input[2]{};
  uintptr_t m_Output[2]{};
};
} // namespace cudaseg::neighbourhood
