// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/birth_death/record.h"

namespace cudaseg::nuclei
{
/** How far out from the ellipse the edge lies in a direction, in pixels: the mean of the places within two pixels, each
 * weighted by the square of the fall in level there, and by its nearness. */
CUDASEG_HD inline float
EdgeOffset(const Map & map, const Ellipse & e, Offset point, float length)
{
  constexpr int Places = 7; // Two thirds of a pixel apart.
  float         levels[Places + 2];
  for (int i = 0; i < Places + 2; ++i)
  {
    const float scale = Max(1 + static_cast<float>(i - Places / 2 - 1) * (2.0F / 3 * Steps) / length, 0.0F);
    levels[i] = map.At(e, scale * point.x, scale * point.y);
  }
  float sum = 0;
  float weights = 0.003F; // Where there is no edge, the outline stays on the ellipse.
  for (int i = 0; i < Places; ++i)
  {
    const float offset = static_cast<float>(i - Places / 2) * (2.0F / 3);
    const float fall = Max(levels[i] - levels[i + 2], 0.0F) * (1 - offset * offset / 9);
    sum += fall * fall * offset;
    weights += fall * fall;
  }
  return sum / weights;
}

/** Moves each corner of the ellipse's polygon towards the edge, together with its neighbours. */
CUDASEG_HD inline void
RefineOutline(const Map & map, const Ellipse & e, float pull, float growth, uint8_t * outline)
{
  float offsets[Directions];
  float lengths[Directions];
  for (int k = 0; k < Directions; ++k)
  {
    const Offset point = Transform(e, Direction(k));
    lengths[k] = sqrtf(point.x * point.x + point.y * point.y);
    offsets[k] = EdgeOffset(map, e, point, lengths[k]);
  }
  for (int k = 0; k < Directions; ++k)
  {
    const auto pair = [&](int apart) {
      return offsets[(k + apart) % Directions] + offsets[(k + Directions - apart) % Directions];
    };
    const float offset = pull * (3 * offsets[k] + 2 * pair(1) + pair(2)) / 9 + growth;
    const float scale = 1 + Clamp(offset, -3.0F, 3.0F) * Steps / lengths[k];
    outline[k] = static_cast<uint8_t>(static_cast<int>(Clamp(scale, 0.5F, 1.6F) * Record::OnEllipse + 0.5F));
  }
}
} // namespace cudaseg::nuclei
