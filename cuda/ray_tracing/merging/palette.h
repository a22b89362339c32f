// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/merging/graph.h"
#include "ray_tracing/features/probes.h"

/** A region's palette is one of the features that the merge score compares. It stands in for a histogram of its pieces'
 * means, with any number of channels. It is the mean of some waves across the space of values, so it tells a mixture of
 * two colours from the colour between them. */
namespace cudaseg::ray_tracing
{
inline constexpr int32_t PalettePeriod = 1024;

/** Gives a piece the waves at its mean: a pair, a quarter period apart, along each of some even directions. */
struct StartPalette
{
  Regions regions;
  float   periodsPerCount;
  float   firstShare; ///< The weight of the first channel.

  CUDASEG_HD void
  operator()(int64_t piece) const
  {
    uint64_t * sums = regions.SumsOf(static_cast<uint32_t>(piece));
    float *    summary = regions.SummaryOf(static_cast<uint32_t>(piece));
    for (int pair = 0; pair < Regions::Waves / 2; ++pair)
    {
      float phase = 0;
      for (int c = 0; c < regions.channels; ++c)
      {
        const Grid::Point point = EvenPoint(1 + pair + c / 3 * Regions::Waves / 2, { 256, 256, 256 });
        const int32_t     part = c % 3 == 0 ? point.x : (c % 3 == 1 ? point.y : point.z);
        phase += static_cast<float>(part - 128) / 128 * summary[Regions::Means + c] * (c == 0 ? firstShare : 1);
      }
      const auto turn = static_cast<int32_t>(phase * periodsPerCount * PalettePeriod);
      for (int k = 0; k < 2; ++k)
      {
        const int32_t saw = ((turn + k * PalettePeriod / 4) & (PalettePeriod - 1)) - PalettePeriod / 2;
        sums[Regions::Palette + 2 * pair + k] = sums[Regions::Area] * Max(saw, -saw);
        summary[Regions::Palette + 2 * pair + k] = static_cast<float>(Max(saw, -saw));
      }
    }
  }
};

/** The difference between the palettes in two summaries. It is about 1 for two pieces of very different values. */
CUDASEG_HD inline float
PaletteDifference(const float * a, const float * b)
{
  float sum = 0;
  for (int k = Regions::Palette; k < Regions::Means; ++k)
  {
    sum += Squared(a[k] - b[k]);
  }
  return sum * (24.0F / (Regions::Waves * PalettePeriod * PalettePeriod));
}
} // namespace cudaseg::ray_tracing
