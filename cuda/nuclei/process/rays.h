// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/map.h"

/** For the paper's energy, the map is sampled along rays across an ellipse's border. The sums go to energy.h. */
namespace cudaseg::nuclei
{
/** An ellipse's border is sampled along this many normals. */
inline constexpr int Rays = 16;

/** What is summed over the rays, each weighted by its stretch of the border. */
enum Term
{
  Length,
  Inside,  ///< The strength in a band within the border.
  Outside, ///< The strength in a band beyond the border.
  InsideSquared,
  OutsideSquared,
  TermCount
};

/** Terms are integers, so that their sums do not depend on the order. A ray of a circle has this Length. */
inline constexpr int32_t UnitTerm = 1 << 12;
inline constexpr int32_t LargestTerm = 1 << 16;

struct Terms
{
  int32_t of[TermCount];

  CUDASEG_HD float
  Mean(Term term) const
  {
    return static_cast<float>(of[term]) * (1 / static_cast<float>(of[Length] + 1));
  }

  CUDASEG_HD float
  Variance(Term term, Term squared) const
  {
    return Max(Mean(squared) - Mean(term) * Mean(term), 0.0F);
  }
};

CUDASEG_HD inline Offset
RayNumber(int ray)
{
  return Direction(ray * (Directions / Rays));
}

/** Calls `add(term, value)` for each term. A ray that meets the border outside the image adds 0. */
template <typename TAdd>
CUDASEG_HD inline void
AddRay(const Map & map, const Ellipse & e, Offset direction, const TAdd & add)
{
  const Offset point = Transform(e, direction);
  const Offset tangent = Transform(e, { -direction.y, direction.x });
  const float  length = sqrtf(tangent.x * tangent.x + tangent.y * tangent.y);
  const float  inverse = 1 / length;
  const Offset normal{ tangent.y * inverse, -tangent.x * inverse };
  const auto   strengthAt = [&](float steps) {
    return map.At(e, point.x + steps * normal.x, point.y + steps * normal.y);
  };

  const float deep = strengthAt(-Min(2.5F * Steps, static_cast<float>(e.mean) - e.Excess()));
  const float inside = 0.5F * (strengthAt(-Steps) + deep);
  const float outside = 0.5F * (strengthAt(Steps) + strengthAt(2.5F * Steps));

  const bool  isSeen = map.Shows(e.x + static_cast<int32_t>(point.x), e.y + static_cast<int32_t>(point.y));
  const float weight = (isSeen ? float{ UnitTerm } : 0.0F) * length * (1 / static_cast<float>(e.mean));
  const auto  put = [&](Term term, float value) { add(term, static_cast<int32_t>(weight * value)); };
  put(Length, 1);
  put(Inside, inside);
  put(Outside, outside);
  put(InsideSquared, inside * inside);
  put(OutsideSquared, outside * outside);
}

/** Sums the rays one by one. The back ends' faster loops give the same sums. */
inline Terms
SumRays(const Map & map, const Ellipse & e)
{
  Terms sums{};
  for (int ray = 0; ray < Rays; ++ray)
  {
    AddRay(map, e, RayNumber(ray), [&](int term, int32_t value) { sums.of[term] += value; });
  }
  return sums;
}
} // namespace cudaseg::nuclei
