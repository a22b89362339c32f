// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/portable_math.h"

/** The geometry of the ellipses that the birth and death process places on a tile. */
namespace cudaseg::nuclei
{
using portable::Clamp;
using portable::Max;
using portable::Min;

/** Positions and lengths are whole numbers of steps, so that an ellipse is rated alike in every tile that sees it. */
inline constexpr int32_t StepBits = 6;
inline constexpr int32_t Steps = 1 << StepBits; ///< The steps in a pixel of the working grid.

/** The unit circle under the matrix [[mean + stretch, shear], [shear, mean - stretch]]. Its semi-axes are mean plus and
 * minus the length of (stretch, shear). Unlike axes and an angle, this needs no sine and is smooth at a circle. */
struct Ellipse
{
  int32_t x;
  int32_t y;
  int32_t mean;
  int32_t stretch;
  int32_t shear;

  /** Half the difference of the semi-axes, in steps. */
  CUDASEG_HD float
  Excess() const
  {
    return sqrtf(static_cast<float>(stretch * stretch + shear * shear));
  }
};

struct Offset
{
  float x;
  float y;
};

/** Where a point of the unit circle's plane goes, from the centre, in steps. */
CUDASEG_HD inline Offset
Transform(const Ellipse & e, Offset u)
{
  const auto shear = static_cast<float>(e.shear);
  return { static_cast<float>(e.mean + e.stretch) * u.x + shear * u.y,
           shear * u.x + static_cast<float>(e.mean - e.stretch) * u.y };
}

inline constexpr int Directions = 32;

/** The unit vector at k / Directions of a turn, from x towards y. */
CUDASEG_HD inline Offset
Direction(int k)
{
  constexpr float Cosines[9] = { 1,           0.98078528F, 0.92387953F,
                                 0.83146961F, 0.70710678F, 0.55557023F,
                                 0.38268343F, 0.19509032F, 0 };
  const float     c = Cosines[k & 7];
  const float     s = Cosines[8 - (k & 7)];
  const Offset    u = (k & 8) != 0 ? Offset{ -s, c } : Offset{ c, s };
  return (k & 16) != 0 ? Offset{ -u.x, -u.y } : u;
}

/** Calls `visit(y, first, last)` with the first and last pixel of each row of the ellipse's upper half (`side` -1) or
 * lower half (+1), outwards from the centre's row. The ellipse lies at positive coordinates. */
template <typename TVisit>
CUDASEG_HD inline void
ScanRows(const Ellipse & e, int side, const TVisit & visit)
{
  const auto  a = static_cast<float>(e.mean + e.stretch);
  const auto  b = static_cast<float>(e.shear);
  const auto  c = static_cast<float>(e.mean - e.stretch);
  const float heightSquared = b * b + c * c;
  const float slant = b * (a + c) / heightSquared;
  const float widening = (a * c - b * b) / heightSquared;
  for (int y = (e.y >> StepBits) + (side > 0 ? 1 : 0);; y += side)
  {
    const auto dy = static_cast<float>(y * Steps - e.y);
    if (dy * dy >= heightSquared)
    {
      return;
    }
    const float half = widening * sqrtf(heightSquared - dy * dy);
    const int   first = (e.x + static_cast<int32_t>(slant * dy - half) + Steps - 1) >> StepBits;
    const int   last = (e.x + static_cast<int32_t>(slant * dy + half)) >> StepBits;
    visit(y, first, last);
  }
}

/** Calls `visit(x, y)` for the pixels of those rows. `lanes` threads share each row, so their accesses coalesce. */
template <typename TVisit>
CUDASEG_HD inline void
ScanHalf(const Ellipse & e, int side, int lane, int lanes, const TVisit & visit)
{
  ScanRows(e, side, [&](int y, int first, int last) {
    for (int x = first + lane; x <= last; x += lanes)
    {
      visit(x, y);
    }
  });
}
} // namespace cudaseg::nuclei
