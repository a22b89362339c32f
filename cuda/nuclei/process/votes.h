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
ChanceOf(int32_t logOdds)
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
  static constexpr int Voters = 16; ///< The cells that are asked about an ellipse.

  /** A cell's column and row. */
  struct Place
  {
    int32_t column;
    int32_t row;
  };

  Activations cells;

  CUDASEG_HD Place
  PlaceOf(int32_t x, int32_t y) const
  {
    return { Clamp((x - MapCorner) >> (StepBits + 1), 0, cells.width - 1),
             Clamp((y - MapCorner) >> (StepBits + 1), 0, cells.height - 1) };
  }

  /** A cell's four bytes from this one on. */
  CUDASEG_HD uint32_t
  WordAt(Place place, Output first) const
  {
    return *reinterpret_cast<const uint32_t *>(cells.At(place.column, place.row) + first);
  }

  /** A cell's vote, from its words at Confidence and at Stretch. Its weight is its confidence. */
  CUDASEG_HD static Vote
  Decode(const Ellipse & e, Place place, uint32_t first, uint32_t second)
  {
    const auto value = [=](Output output) {
      return static_cast<float>(static_cast<int32_t>((output < Stretch ? first : second) >> (output % 4 * 8) & 255) -
                                128) /
             64;
    };
    const float mean = UsualRadius * Steps * portable::Exp(value(LogRadius));
    return { ChanceOf(static_cast<int32_t>(first & 255)),
             static_cast<float>(MapCorner + (2 * place.column + 1) * Steps - e.x) + mean * value(OffsetX),
             static_cast<float>(MapCorner + (2 * place.row + 1) * Steps - e.y) + mean * value(OffsetY),
             mean,
             mean * value(Stretch),
             mean * value(Shear) };
  }

  CUDASEG_HD Vote
  AtCentre(const Ellipse & e) const
  {
    const Place place = PlaceOf(e.x, e.y);
    return Decode(e, place, WordAt(place, Confidence), WordAt(place, Stretch));
  }

  /** The weighted mean of the votes from inside an ellipse. A vote counts by its confidence, and by how near it is to
   * the ellipse. The result's weight is the mean of those, from 0 to 1, which is called the support. The loops are
   * apart, and the sums are integers, so that a compiler vectorises all but the loads. */
  CUDASEG_HD Vote
  Poll(const Map & map, const Ellipse & e) const
  {
    // The voters lie on three rings, out to two thirds of the way to the border.
    constexpr float X[Voters] = { 0.2F,  -0.1F, -0.1F, 0.21F,  -0.21F, -0.42F, -0.21F, 0.21F,
                                  0.42F, 0.56F, 0.14F, -0.39F, -0.62F, -0.39F, 0.14F,  0.56F };
    constexpr float Y[Voters] = { 0, 0.17F, -0.17F, 0.36F, 0.36F, 0,      -0.36F, -0.36F,
                                  0, 0.27F, 0.6F,   0.48F, 0,     -0.48F, -0.6F,  -0.27F };
    int32_t         columns[Voters];
    int32_t         rows[Voters];
    int32_t         areSeen[Voters];
    for (int i = 0; i < Voters; ++i)
    {
      const Offset  offset = Transform(e, { X[i], Y[i] });
      const int32_t x = e.x + static_cast<int32_t>(offset.x);
      const int32_t y = e.y + static_cast<int32_t>(offset.y);
      columns[i] = PlaceOf(x, y).column;
      rows[i] = PlaceOf(x, y).row;
      areSeen[i] = map.Shows(x, y) ? 1 : 0;
    }
    uint32_t firsts[Voters];
    uint32_t seconds[Voters];
    for (int i = 0; i < Voters; ++i)
    {
      firsts[i] = WordAt({ columns[i], rows[i] }, Confidence);
      seconds[i] = WordAt({ columns[i], rows[i] }, Stretch);
    }
    constexpr float FullWeight = 4096;
    const auto      own = static_cast<float>(e.mean);
    int32_t         sums[7] = {};
    for (int i = 0; i < Voters; ++i)
    {
      const Vote  vote = Decode(e, { columns[i], rows[i] }, firsts[i], seconds[i]);
      const float size = vote.mean - own;
      const float stretch = vote.stretch - static_cast<float>(e.stretch);
      const float shear = vote.shear - static_cast<float>(e.shear);
      // It is about 0.3 for two ellipses whose intersection is half of their union.
      const float distance =
        (vote.x * vote.x + vote.y * vote.y + 2.5F * size * size + stretch * stretch + shear * shear) /
        (vote.mean * own);
      const float weight = FullWeight * static_cast<float>(areSeen[i]) * vote.weight * Max(1 - distance, 0.0F);
      sums[0] += static_cast<int32_t>(weight);
      sums[1] += static_cast<int32_t>(weight * vote.x);
      sums[2] += static_cast<int32_t>(weight * vote.y);
      sums[3] += static_cast<int32_t>(weight * vote.mean);
      sums[4] += static_cast<int32_t>(weight * vote.stretch);
      sums[5] += static_cast<int32_t>(weight * vote.shear);
      sums[6] += areSeen[i];
    }
    const auto mean = [&](int i) { return static_cast<float>(sums[i]) / static_cast<float>(Max(sums[0], 1)); };
    return { static_cast<float>(sums[0]) / (FullWeight * static_cast<float>(Max(sums[6], 1))),
             mean(1),
             mean(2),
             mean(3),
             mean(4),
             mean(5) };
  }
};
} // namespace cudaseg::nuclei
