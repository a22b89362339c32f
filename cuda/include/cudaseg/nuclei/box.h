// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <algorithm>
#include <cstdint>

namespace cudaseg
{
/** A rectangle of pixels. */
struct Box
{
  int64_t x = 0;
  int64_t y = 0;
  int64_t width = 0;
  int64_t height = 0;

  CUDASEG_HD int64_t
  Right() const
  {
    return x + width;
  }
  CUDASEG_HD int64_t
  Bottom() const
  {
    return y + height;
  }
  int64_t
  Count() const
  {
    return width * height;
  }

  Box
  Grown(int64_t margin) const
  {
    return { x - margin, y - margin, width + 2 * margin, height + 2 * margin };
  }

  /** The intersection of the two boxes, which may have no pixels. */
  Box
  Within(const Box & other) const
  {
    const int64_t left = std::max(x, other.x);
    const int64_t top = std::max(y, other.y);
    return { left,
             top,
             std::max<int64_t>(0, std::min(Right(), other.Right()) - left),
             std::max<int64_t>(0, std::min(Bottom(), other.Bottom()) - top) };
  }

  /** The smallest box that contains both. A box without pixels is ignored. */
  Box
  With(const Box & other) const
  {
    if (Count() == 0 || other.Count() == 0)
    {
      return Count() == 0 ? other : *this;
    }
    const int64_t left = std::min(x, other.x);
    const int64_t top = std::min(y, other.y);
    return { left, top, std::max(Right(), other.Right()) - left, std::max(Bottom(), other.Bottom()) - top };
  }
};
} // namespace cudaseg
