// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/map.h"
#include "nuclei/network/layer.h"

/** The network's output. Each cell of 2 x 2 working pixels votes for the ellipse of the nucleus that it lies in, and an
 * ellipse's data energy follows from how well the cells inside it agree with it. */
namespace cudaseg::nuclei
{
/** The bytes of a cell. Each stands for (byte - 128) / 16 if it is the log odds of something, and otherwise for (byte -
 * 128) / 64. Lengths are shares of the ellipse's mean radius. */
enum Output
{
  Interior,       ///< For each of the four pixels in raster order, the log odds that it is in a nucleus.
  Confidence = 4, ///< The log odds that the vote is right.
  OffsetX,        ///< From the cell's centre to the ellipse's.
  OffsetY,
  LogRadius, ///< Of the mean radius over UsualRadius.
  Stretch,
  Shear
};

inline constexpr float UsualRadius = 6;

CUDASEG_HD inline float
ChanceOf(uint8_t logOdds)
{
  return 1 / (1 + portable::Exp(static_cast<float>(128 - logOdds) / 16));
}

/** An ellipse in steps from another's centre, with a weight. */
struct Vote
{
  float weight;
  float x;
  float y;
  float mean;
  float stretch;
  float shear;
};

struct Votes
{
  static constexpr int Voters = 20; ///< The cells that are asked about an ellipse.

  Activations cells;

  /** The vote of the cell at an offset from an ellipse's centre. Its weight is its confidence. */
  CUDASEG_HD Vote
  At(const Ellipse & e, Offset offset) const
  {
    const int column = Clamp((e.x + static_cast<int32_t>(offset.x) - MapCorner) >> (StepBits + 1), 0, cells.width - 1);
    const int row = Clamp((e.y + static_cast<int32_t>(offset.y) - MapCorner) >> (StepBits + 1), 0, cells.height - 1);
    const uint8_t * cell = cells.At(column, row);
    const auto      value = [cell](Output output) { return static_cast<float>(cell[output] - 128) / 64; };
    const float     mean = UsualRadius * Steps * portable::Exp(value(LogRadius));
    return { ChanceOf(cell[Confidence]),
             static_cast<float>(MapCorner + (2 * column + 1) * Steps - e.x) + mean * value(OffsetX),
             static_cast<float>(MapCorner + (2 * row + 1) * Steps - e.y) + mean * value(OffsetY),
             mean,
             mean * value(Stretch),
             mean * value(Shear) };
  }

  /** The weighted mean of the votes from inside an ellipse. A vote counts by its confidence, and by how near it is to
   * the ellipse. The result's weight is the mean of those, from 0 to 1, which is called the support. */
  CUDASEG_HD Vote
  Poll(const Map & map, const Ellipse & e) const
  {
    const auto own = static_cast<float>(e.mean);
    Vote       sum{};
    float      voters = 0;
    for (int i = 0; i < Voters; ++i)
    {
      // They lie on a sunflower's spiral, out to two thirds of the way to the border.
      const float  depth = 0.68F * sqrtf((static_cast<float>(i) + 0.5F) / Voters);
      const Offset direction = Direction((i * 49 + 2) / 4 % Directions);
      const Offset offset = Transform(e, { depth * direction.x, depth * direction.y });
      if (map.Shows(e.x + static_cast<int32_t>(offset.x), e.y + static_cast<int32_t>(offset.y)))
      {
        const Vote  vote = At(e, offset);
        const float size = vote.mean - own;
        const float stretch = vote.stretch - static_cast<float>(e.stretch);
        const float shear = vote.shear - static_cast<float>(e.shear);
        // It is about 0.3 for two ellipses whose intersection is half of their union.
        const float distance =
          (vote.x * vote.x + vote.y * vote.y + 2.5F * size * size + stretch * stretch + shear * shear) /
          (vote.mean * own);
        const float weight = vote.weight * Max(1 - distance / 0.6F, 0.0F);
        sum = { sum.weight + weight,
                sum.x + weight * vote.x,
                sum.y + weight * vote.y,
                sum.mean + weight * vote.mean,
                sum.stretch + weight * vote.stretch,
                sum.shear + weight * vote.shear };
        ++voters;
      }
    }
    const float scale = 1 / Max(sum.weight, 1e-6F);
    return { sum.weight / Max(voters, 1.0F),
             sum.x * scale,
             sum.y * scale,
             sum.mean * scale,
             sum.stretch * scale,
             sum.shear * scale };
  }
};
} // namespace cudaseg::nuclei
