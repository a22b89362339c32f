// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/map.h"

/** Rating an ellipse starts here. The map is sampled along rays across its border, and the sums go to energy.h. */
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
  Core,     ///< The strength near the centre.
  Step,     ///< Whether the strength drops at the border, from -1 to 1.
  WideStep, ///< Whether it drops from well inside to well outside, from -1 to 1.
  Rise,     ///< By how much it rises at the border instead.
  Across,   ///< The size of the gradient across the border.
  Along,    ///< The size of the gradient along the border.
  Facing,   ///< Whether the gradient points inwards, from -1 to 1.
  Skirt,    ///< How much the strength still changes outside.
  Crowding, ///< Stain that goes on outside.
  Dip,      ///< How much paler it gets towards the centre.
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

struct Ray
{
  Offset direction;
  float  coreDepth; ///< Where it samples the core, as a share of the way to the border.
};

CUDASEG_HD inline Ray
RayNumber(int ray)
{
  return { Direction(ray * (Directions / Rays)), (ray & 1) != 0 ? 0.2F : 0.45F };
}

/** Calls `add(term, value)` for each term. A ray that meets the border outside the image adds 0. */
template <typename TAdd>
CUDASEG_HD inline void
AddRay(const Map & map, const Ellipse & e, Ray ray, const TAdd & add)
{
  const Offset point = Transform(e, ray.direction);
  const Offset tangent = Transform(e, { -ray.direction.y, ray.direction.x });
  const float  length = sqrtf(tangent.x * tangent.x + tangent.y * tangent.y);
  const float  inverse = 1 / length;
  const Offset normal{ tangent.y * inverse, -tangent.x * inverse };
  const auto   strengthAt = [&](float steps) {
    return map.At(e, point.x + steps * normal.x, point.y + steps * normal.y);
  };

  const float     deep = strengthAt(-Min(2.5F * Steps, static_cast<float>(e.mean) - e.Excess()));
  const float     inner = strengthAt(-Steps);
  const float     outer = strengthAt(Steps);
  const float     beyond = strengthAt(2.5F * Steps);
  const float     core = map.At(e, ray.coreDepth * point.x, ray.coreDepth * point.y);
  const MapSample slope = map.SampleAt(e, point.x, point.y);
  const float     inwards = -(slope.dx * normal.x + slope.dy * normal.y);
  const float     along = fabsf(slope.dx * normal.y - slope.dy * normal.x);
  const float     inside = 0.5F * (inner + deep);
  const float     outside = 0.5F * (outer + beyond);

  const bool  isSeen = map.Shows(e.x + static_cast<int32_t>(point.x), e.y + static_cast<int32_t>(point.y));
  const float weight = (isSeen ? float{ UnitTerm } : 0.0F) * length * (1 / static_cast<float>(e.mean));
  const auto  put = [&](Term term, float value) { add(term, static_cast<int32_t>(weight * value)); };
  put(Length, 1);
  put(Inside, inside);
  put(Outside, outside);
  put(InsideSquared, inside * inside);
  put(OutsideSquared, outside * outside);
  put(Core, core);
  put(Step, Clamp(5 * (inner - Min(outer, beyond)), -1.0F, 1.0F));
  put(WideStep, Clamp(2 * (deep - beyond), -1.0F, 1.0F));
  put(Rise, Max(outer - inner, 0.0F));
  put(Across, fabsf(inwards));
  put(Along, along);
  put(Facing, inwards / (fabsf(inwards) + along + 0.03F));
  put(Skirt, fabsf(outer - beyond));
  put(Crowding, Max(Min(outer, beyond) - 0.4F, 0.0F));
  put(Dip, Max(inner - Min(deep, core), 0.0F));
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
