// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/grid.h"
#include "nuclei/tiles/record.h"

/** Painting starts by placing each nucleus's outline on the image's own pixels, as a polygon that can test a pixel. */
namespace cudaseg::nuclei
{
/** Its tests work in the plane in which the nucleus's ellipse is the unit circle. */
struct NucleusPolygon
{
  Box      box;       ///< The box around the pixels that it covers.
  Offset   centre;    ///< It is measured from the centre of the box's first pixel.
  Offset   unitX;     ///< Where a step of one pixel along x goes in that plane.
  Offset   unitY;     ///< Where a step along y goes.
  float    surelyIn;  ///< A point at a smaller squared distance in that plane is inside.
  float    surelyOut; ///< A point at a larger one is outside.
  uint8_t  outline[Directions];
  uint64_t label;
  uint32_t firstRival; ///< Its range in the list of rivals, which are the polygons whose boxes meet its own.
  uint32_t endRival;

  CUDASEG_HD Offset
  Place(int64_t x, int64_t y) const
  {
    const float dx = static_cast<float>(static_cast<int32_t>(x - box.x)) - centre.x;
    const float dy = static_cast<float>(static_cast<int32_t>(y - box.y)) - centre.y;
    return { unitX.x * dx + unitY.x * dy, unitX.y * dx + unitY.y * dy };
  }

  /** How far out a point of that plane lies, from 0 at the centre to 1 on the outline. */
  CUDASEG_HD float
  RelativeRadius(Offset q) const
  {
    const float x = fabsf(q.x);
    const float y = fabsf(q.y);
    const float low = Min(x, y);
    const float high = Max(x, y);
    const int   eighth =
      int{ low > 0.19891237F * high } + int{ low > 0.41421356F * high } + int{ low > 0.66817864F * high };
    const int  k = x < y ? 7 - eighth : eighth;
    const auto scaleAt = [&](int corner) {
      const int mirrored = q.x < 0 ? Directions / 2 - corner : corner;
      return static_cast<float>(outline[(q.y < 0 ? Directions - mirrored : mirrored) % Directions]);
    };
    const Offset before = Direction(k);
    const Offset after = Direction(k + 1);
    return ((x * after.y - y * after.x) / scaleAt(k) + (y * before.x - x * before.y) / scaleAt(k + 1)) *
           (Record::OnEllipse / 0.19509032F);
  }

  /** Whether the pixel's centre is inside the polygon. */
  CUDASEG_HD bool
  Covers(int64_t x, int64_t y) const
  {
    if (x < box.x || x >= box.Right() || y < box.y || y >= box.Bottom())
    {
      return false;
    }
    const Offset q = Place(x, y);
    const float  squared = q.x * q.x + q.y * q.y;
    return squared < surelyIn || (squared < surelyOut && RelativeRadius(q) < 1);
  }
};

/** Makes a record's polygon. The caller must set its label and rivals. */
NucleusPolygon
PolygonOf(const Record & record, const Grid & grid);
} // namespace cudaseg::nuclei
