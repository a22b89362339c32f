// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/features/probes.h"
#include "ray_tracing/superpixels/clusters.h"

/** The rules that make the traits by which pixels are clustered, and the weights of those traits. */
namespace cudaseg::ray_tracing
{
/** A normal's part of 1, and a factor of e in the depth, in counts. Either trait then just fits in a feature. */
inline constexpr float CountsPerNormal = 16000;
inline constexpr float CountsPerLogDepth = 2500;

/** Moves a feature towards its neighbours across faces. That calms noise and fine texture, which would fray the
 * borders. A neighbour that differs by more than the limit counts for nothing, so edges stay sharp. */
struct SmoothFeature
{
  const int16_t * feature;
  int16_t *       trait;
  int32_t         pitch;
  int32_t         slice;
  int32_t         limit; ///< It is at most LargestFeature, so a hole is beyond it.

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    const int32_t own = feature[at];
    const auto    pull = [&](int32_t offset) {
      const int32_t difference = feature[at + offset] - own;
      return Max(difference, -difference) <= limit ? difference : 0;
    };
    const int32_t sum = pull(-1) + pull(1) + pull(-pitch) + pull(pitch) + pull(-slice) + pull(slice);
    const int32_t sixteenths = slice != 0 ? 2 : 3;
    trait[at] = static_cast<int16_t>(own + ((sum * sixteenths + 8) >> 4));
  }
};

/** Writes the traits of depth. The slopes become a normal, because they grow without bound at a jump in depth. */
struct DescribeSurface
{
  Clusters all;
  float    focalLength;

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    // Far away, a slope of 45 degrees is lost in the noise. This floor keeps that noise from turning the normal.
    const float     leastUnitSlope = 8 * CountsPerDepthNoise;
    constexpr float MiddleInverseDepth = 512;

    const Picture & picture = all.picture;
    const int       first = picture.valueChannels;
    const auto      inverseDepth = static_cast<float>(Max(picture.inverseDepth[at], 1));
    const auto      slopeX = static_cast<float>(picture.Channel(first)[at]);
    const auto      slopeY = static_cast<float>(picture.Channel(first + 1)[at]);
    const float     unitSlope = Max(SlopeGain * inverseDepth / focalLength, leastUnitSlope);
    const float     scale = CountsPerNormal / sqrtf(Squared(slopeX) + Squared(slopeY) + Squared(unitSlope));
    all.Trait(first)[at] = FeatureOf(slopeX * scale);
    all.Trait(first + 1)[at] = FeatureOf(slopeY * scale);
    all.Trait(first + 2)[at] = FeatureOf(CountsPerLogDepth * portable::Log(inverseDepth / MiddleInverseDepth));
  }
};

/** Makes the traits with the back end's own loop over pixels. */
template <typename TExecutor>
void
MakeTraitsOn(TExecutor executor, const Clusters & all, float noise, float focalLength)
{
  const Picture & picture = all.picture;
  const Grid &    grid = picture.grid;
  const auto      limit = static_cast<int32_t>(Min(SmoothingLimit * noise, LargestFeature));
  for (int c = 0; c < picture.valueChannels; ++c)
  {
    ForEachVoxel(
      executor, "rays: smooth", grid, SmoothFeature{ picture.Channel(c), all.Trait(c), grid.pitch, grid.slice, limit });
  }
  if (picture.inverseDepth != nullptr)
  {
    ForEachVoxel(executor, "rays: surface", grid, DescribeSurface{ all, focalLength });
  }
}

/** Sets the stiffness of a cell from its grain, which is what smoothing took out of it. Edges and slopes have no grain.
 * So superpixels stay compact in a flat area, even if that is noisier than the rest of the image. */
struct MeasureGrain
{
  Clusters all;

  CUDASEG_HD void
  operator()(int64_t cluster) const
  {
    constexpr int32_t MostProbes = 24;
    const Picture &   picture = all.picture;
    const Members     cell = all.MembersOf(static_cast<int32_t>(cluster), /* haveChosen */ false);
    const Grid::Point size{ cell.end.x - cell.begin.x, cell.end.y - cell.begin.y, cell.end.z - cell.begin.z };
    const int32_t     first = picture.grid.At(cell.begin.x, cell.begin.y, cell.begin.z);
    float             squares = 0;
    float             valid = 0;
    for (int32_t probe = 0; probe < Min(MostProbes, size.x * size.y * size.z); ++probe)
    {
      const Grid::Point point = EvenPoint(probe, size);
      const int32_t     at = first + point.z * picture.grid.slice + point.y * picture.grid.pitch + point.x;
      if (picture.owners[at] == Hole)
      {
        continue;
      }
      valid += 1;
      for (int c = 0; c < picture.valueChannels; ++c)
      {
        squares += Squared(static_cast<float>(picture.Channel(c)[at] - all.Trait(c)[at]) * all.WeightOf(c));
      }
    }
    const auto spacing = static_cast<float>(picture.grid.spacing);
    all.stiffness[cluster] = 1 + GrainWeight * squares / (Max(valid, 1.0F) * Squared(spacing));
  }
};

/** A difference in the values of a share of the noise plus a share of the span counts as much as a distance of one
 * spacing. A step in depth counts by its length in space, in pixels at that depth. */
inline Clusters::Weights
WeighTraits(const Grid & grid, const Limits & limits, double sensitivity, bool isColour, float focalLength)
{
  const float scale = portable::Exp(SensitivityRange * static_cast<float>(sensitivity - 0.5));
  const float spacing = scale * static_cast<float>(grid.spacing);
  const float values = spacing / (CompactNoise * limits.noise + CompactShare * limits.span);
  return { values,
           isColour ? values * ClusterChromaWeight : values,
           spacing * NormalWeight / CountsPerNormal,
           scale * focalLength * DepthWeight / CountsPerLogDepth };
}
} // namespace cudaseg::ray_tracing
