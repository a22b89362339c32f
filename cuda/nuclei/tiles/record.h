// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/map.h"

#include <initializer_list>

/** A Record is what the search of a tile gives for each nucleus, and what joining, measuring and painting work on. */
namespace cudaseg::nuclei
{
/** No outline is further from its centre, in working pixels. */
inline constexpr int Reach = (LargestRadius + 4) << (Scales - 1);

/** A nucleus as it is stored. Checkpoints hold these bytes. */
struct Record
{
  static constexpr int OnEllipse = 128;

  int32_t  x; ///< In steps from the image's corner.
  int32_t  y;
  int16_t  mean;
  int16_t  stretch;
  int16_t  shear;
  uint8_t  isNearAbsence; ///< Not 0 if it may cover a pixel that is absent.
  uint8_t  isCut;
  float    score;
  float    stain; ///< For fluorescence, a working value.
  float    other; ///< For H-DAB the density of DAB, and for fluorescence the ground beside the nucleus.
  uint32_t area;  ///< The number of the image's pixels that have its label.

  /** The polygon's corner k is the ellipse's point in direction k, times this over OnEllipse. So it never crosses
   * itself. */
  uint8_t outline[Directions];

  CUDASEG_HD Ellipse
  GetEllipse() const
  {
    return { x, y, mean, stretch, shear };
  }

  /** The same on a grid whose pixels are `factor` times smaller. */
  Record
  Enlarged(int factor) const
  {
    Record larger = *this;
    larger.x *= factor;
    larger.y *= factor;
    for (int16_t * length : { &larger.mean, &larger.stretch, &larger.shear })
    {
      *length = static_cast<int16_t>(*length * factor);
    }
    return larger;
  }

  /** The offset of corner k from the centre, in steps. */
  Offset
  Corner(int k) const
  {
    const Offset p = Transform(GetEllipse(), Direction(k));
    const float  scale = static_cast<float>(outline[k]) / OnEllipse;
    return { p.x * scale, p.y * scale };
  }

  /** Raster order of the centres. No two nuclei agree in all of these. */
  bool
  operator<(const Record & that) const
  {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): any fixed order of the bytes will do.
    const auto byBytes = [&] { return memcmp(this, &that, sizeof(Record)) < 0; };
    return y != that.y ? y < that.y : (x != that.x ? x < that.x : byBytes());
  }
};
static_assert(sizeof(Record) == 64, "A record has no padding.");
} // namespace cudaseg::nuclei
