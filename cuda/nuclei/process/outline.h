// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/tiles/record.h"

/** After the process has ended, these rules refine each ellipse to a polygon that follows the nucleus's edge. */
namespace cudaseg::nuclei
{
/** How far out from the ellipse the edge lies in a direction, in pixels: the mean of the places within two pixels, each
 * weighted by the square of the fall in strength there, and by its nearness. If the strengths `areChances`, only the
 * fall through a half counts. */
CUDASEG_HD inline float
EdgeOffset(const Map & map, const Ellipse & e, int direction, bool areChances)
{
  const Offset  point = Transform(e, Direction(direction));
  const float   length = sqrtf(point.x * point.x + point.y * point.y);
  constexpr int Places = 7; // Two thirds of a pixel apart.
  float         strengths[Places + 2];
  constexpr int Middle = Places / 2;
  for (int i = 0; i < Places + 2; ++i)
  {
    const float scale = Max(1 + static_cast<float>(i - Middle - 1) * (2.0F / 3 * Steps) / length, 0.0F);
    const float strength = map.At(e, scale * point.x, scale * point.y);
    strengths[i] = areChances ? Clamp(3 * strength - 1, 0.0F, 1.0F) : strength;
  }
  float sum = 0;
  float weights = 0.003F; // Where there is no edge, the outline stays on the ellipse.
  for (int i = 0; i < Places; ++i)
  {
    const float offset = static_cast<float>(i - Middle) * (2.0F / 3);
    const float fall = Max(strengths[i] - strengths[i + 2], 0.0F) * (1 - offset * offset / 9);
    sum += fall * fall * offset;
    weights += fall * fall;
  }
  return sum / weights;
}

/** A record's byte for corner k of the polygon. The corner moves towards the edge together with its neighbours.
 * `offsets` has the EdgeOffset of each direction. */
CUDASEG_HD inline uint8_t
CornerScale(const Ellipse & e, const float * offsets, int k)
{
  const auto pair = [&](int apart) {
    return offsets[(k + apart) % Directions] + offsets[(k + Directions - apart) % Directions];
  };
  const Offset point = Transform(e, Direction(k));
  const float  offset = (3 * offsets[k] + 2 * pair(1) + pair(2)) / 9;
  const float  scale = 1 + Clamp(offset, -3.0F, 3.0F) * Steps / sqrtf(point.x * point.x + point.y * point.y);
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is positive, and lround would not vectorise.
  return static_cast<uint8_t>(static_cast<int>(Clamp(scale, 0.5F, 1.6F) * Record::OnEllipse + 0.5F));
}

/** The ellipse that the outline is nearest to: the first harmonic of its scales moves the centre, and the second
 * stretches it. */
CUDASEG_HD inline Ellipse
FitEllipse(const Ellipse & e, const uint8_t * outline)
{
  float  size = 0;
  Offset first{ 0, 0 };
  Offset second{ 0, 0 };
  for (int k = 0; k < Directions; ++k)
  {
    const float  scale = static_cast<float>(outline[k]) / (Record::OnEllipse * Directions);
    const Offset once = Direction(k);
    const Offset twice = Direction(2 * k % Directions);
    size += scale;
    first = { first.x + 2 * scale * once.x, first.y + 2 * scale * once.y };
    second = { second.x + 2 * scale * twice.x, second.y + 2 * scale * twice.y };
  }
  const Offset shift = Transform(e, first);
  const Offset u = Transform(e, { size + second.x, second.y });
  const Offset v = Transform(e, { second.y, size - second.x });
  // The matrix of columns u and v gives the same ellipse as the symmetric root of its square.
  const float xx = u.x * u.x + v.x * v.x;
  const float yy = u.y * u.y + v.y * v.y;
  const float trace = sqrtf(xx + yy + 2 * fabsf(u.x * v.y - u.y * v.x));
  const auto  whole = [](float value) { return static_cast<int32_t>(value); };
  return { e.x + whole(shift.x),
           e.y + whole(shift.y),
           whole(trace / 2),
           whole((xx - yy) / (2 * trace)),
           whole((u.x * u.y + v.x * v.y) / trace) };
}
} // namespace cudaseg::nuclei
