// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/planes.h"
#include "nuclei/process/ellipse.h"
#include "primitives/for_each_pixel.h"

namespace cudaseg::nuclei
{
/** Planes of fluorescence with pixels that are twice as large. */
template <typename TExecutor>
Planes
Halved(TExecutor executor, const Planes & planes)
{
  const Box & box = planes.box;
  Planes      half(executor.context,
                   { box.x / 2, box.y / 2, DivideUp(box.width, 2), DivideUp(box.height, 2) },
                   /* isColour */ false,
                   planes.probability.Count() > 0);
  half.areCounts = planes.areCounts;
  const auto             width = static_cast<int>(box.width);
  const auto             height = static_cast<int>(box.height);
  const auto             columns = static_cast<int>(half.box.width);
  const Presence * const presence = planes.presence.Data();
  Presence * const       halfPresence = half.presence.Data();
  for (const auto plane : { &Planes::first, &Planes::probability })
  {
    const float * const in = (planes.*plane).Data();
    float * const       out = (half.*plane).Data();
    const int           rows = (half.*plane).Count() > 0 ? static_cast<int>(half.box.height) : 0;
    ForEachPixel(executor, "nuclei: halve", columns, rows, [=] CUDASEG_LAMBDA(int x, int y) {
      float sum = 0;
      int   count = 0;
      int   whole = 0;
      CUDASEG_UNROLLED
      for (int i = 0; i < 4; ++i)
      {
        const int at = Min(2 * y + i / 2, height - 1) * width + Min(2 * x + i % 2, width - 1);
        sum += presence[at] != Presence::Few ? in[at] : 0;
        count += presence[at] != Presence::Few ? 1 : 0;
        whole += presence[at] == Presence::All ? 1 : 0;
      }
      out[y * columns + x] = sum / static_cast<float>(Max(count, 1));
      halfPresence[y * columns + x] = whole == 4 ? Presence::All : (count > 2 ? Presence::Most : Presence::Few);
    });
  }
  return half;
}
} // namespace cudaseg::nuclei
