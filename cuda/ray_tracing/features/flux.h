// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/loops.h"
#include "ray_tracing/features/reading.h"

/** The first stage of ray tracing makes the picture of a frame: its features, and its flux, which is the gradient
 * magnitude over all channels. Depth gives two more features, which are its slopes along x and y. */
namespace cudaseg::ray_tracing
{
/** The least-squares slope of the inverseDepth along a line of 9 pixels, as a fraction that can be summed over lines.
 */
struct FitLines
{
  const int32_t * inverseDepth;
  int32_t         stride;
  float *         covariances;
  float *         variances;

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    int32_t count = 0;
    int32_t offsets = 0;
    int32_t squares = 0;
    int32_t sum = 0;
    int32_t products = 0;
    CUDASEG_UNROLLED
    for (int k = -Guard; k <= Guard; ++k)
    {
      const int32_t value = inverseDepth[at + k * stride];
      const int32_t isValid = value != 0 ? 1 : 0;
      count += isValid;
      offsets += isValid * k;
      squares += isValid * k * k;
      sum += value;
      products += value * k;
    }
    covariances[at] = static_cast<float>(count * products - offsets * sum);
    variances[at] = static_cast<float>(count * squares - offsets * offsets);
  }
};

/** The slope over 9 lines. A plane's two slopes are its normal's x and y over its distance from the camera, so they are
 * constant on it, and equally noisy near and far. */
struct SumLines
{
  const int32_t * inverseDepth;
  int32_t         stride;
  const float *   covariances;
  const float *   variances;
  int16_t *       channel;

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    float covariance = 0;
    float variance = 0;
    CUDASEG_UNROLLED
    for (int k = -Guard; k <= Guard; ++k)
    {
      const int32_t line = at + k * stride;
      const float   lineCovariance = covariances[line];
      const float   lineVariance = variances[line];
      covariance += inverseDepth[line] != 0 ? lineCovariance : 0.0F;
      variance += inverseDepth[line] != 0 ? lineVariance : 0.0F;
    }
    channel[at] = FeatureOf(covariance * SlopeGain / Max(variance, 1.0F));
  }
};

/** The squared length of Sobel's gradient, scaled so that a step gives its height. A hole counts as the centre. */
template <bool TIs3D, bool TMayMeetHoles = true, typename T>
CUDASEG_HD float
SquaredGradient(const T * centre, int32_t pitch, int32_t slice)
{
  const int32_t middle = *centre;
  const auto    at = [=](int32_t offset) {
    const int32_t value = centre[offset];
    return TMayMeetHoles && value == MissingFeature ? middle : value;
  };
  const auto across = [=](int32_t step, int32_t side) {
    return at(step - side) - at(-step - side) + 2 * (at(step) - at(-step)) + at(step + side) - at(side - step);
  };
  if constexpr (TIs3D)
  {
    return (Squared(static_cast<float>(across(1, pitch) + across(1, slice))) +
            Squared(static_cast<float>(across(pitch, 1) + across(pitch, slice))) +
            Squared(static_cast<float>(across(slice, 1) + across(slice, pitch)))) *
           (1.0F / 64);
  }
  else
  {
    return (Squared(static_cast<float>(across(1, pitch))) + Squared(static_cast<float>(across(pitch, 1)))) *
           (1.0F / 16);
  }
}

/** Adds the gradients of some channels to the flux, as squares, and resets the owners. */
template <int TChannels, bool TIs3D>
struct AddFlux
{
  Picture picture;
  int     first;
  bool    isFirst; ///< There is no flux to add to.

  /** `centre` points at the pixel's first feature, in the picture or in a copy of its surroundings. A hole is missing
   * in every channel, so a caller that finds none in the first may leave out the tests for them. */
  template <bool TMayMeetHoles, typename T>
  CUDASEG_HD void
  Add(int32_t at, const T * centre, int64_t channelStride, int32_t pitch) const
  {
    float sum = Squared(static_cast<float>(picture.flux[at] & (isFirst ? 0 : 0xffff)));
    CUDASEG_UNROLLED
    for (int channel = 0; channel < TChannels; ++channel)
    {
      sum += SquaredGradient<TIs3D, TMayMeetHoles>(centre + channel * channelStride, pitch, picture.grid.slice);
    }
    const bool isHole = TMayMeetHoles && *centre == MissingFeature;
    const auto flux = static_cast<int32_t>(Min(sqrtf(sum) + 0.5F, LargestFlux));
    picture.flux[at] = static_cast<uint16_t>(isHole ? HoleFlux : flux);
    picture.owners[at] = isHole ? Hole : Unvisited;
  }

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    Add<true>(at, picture.Channel(first) + at, picture.grid.size, picture.grid.pitch);
  }
};

/** Resets the owners and marks the holes as AddFlux does, for a frame whose flux comes from an edge map alone. */
struct ResetOwners
{
  Picture picture;

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    const bool isHole = picture.features[at] == MissingFeature;
    picture.flux[at] |= isHole ? HoleFlux : 0;
    picture.owners[at] = isHole ? Hole : Unvisited;
  }
};

/** The slopes peak on a jump in depth, so their gradient is 0 there. This closes that gap. */
struct MarkJumps
{
  Picture picture;

  CUDASEG_HD bool
  IsJump(int32_t at, int32_t stride) const
  {
    const int32_t before = picture.inverseDepth[at - stride];
    const int32_t here = picture.inverseDepth[at];
    const int32_t after = picture.inverseDepth[at + stride];
    const int32_t bend = before + after - 2 * here;
    return (Min(before, after) != 0) & (Max(bend, -bend) > 10 * static_cast<int32_t>(CountsPerDepthNoise) + here / 160);
  }

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    const bool isJump = IsJump(at, 1) | IsJump(at, picture.grid.pitch);
    picture.flux[at] = Max(picture.flux[at], static_cast<uint16_t>(isJump ? CountsPerSpan : 0));
  }
};

template <bool TIs3D, typename TExecutor>
void
AddFluxOf(TExecutor executor, const Picture & picture, int first, bool isFirst)
{
  for (; first + 3 <= picture.channels; first += 3, isFirst = false)
  {
    ForEachVoxel(executor, "rays: flux", picture.grid, AddFlux<3, TIs3D>{ picture, first, isFirst });
  }
  for (; first < picture.channels; ++first, isFirst = false)
  {
    ForEachVoxel(executor, "rays: flux", picture.grid, AddFlux<1, TIs3D>{ picture, first, isFirst });
  }
}

template <typename TExecutor, typename T>
void
ReadValues(TExecutor        executor,
           const T *        values,
           const RayFrame & frame,
           const Scaling &  scaling,
           const Picture &  picture)
{
  const Grid & grid = picture.grid;
  const auto   white = static_cast<float>(scaling.valueScale);
  if (frame.isColour && frame.bands == 3)
  {
    ForEachVoxel(executor, "rays: colour", grid, ReadColour<T, 3>{ values, 3, white, picture });
  }
  else if (frame.isColour)
  {
    ForEachVoxel(executor, "rays: colour", grid, ReadColour<T, 0>{ values, frame.bands, white, picture });
  }
  else if (frame.bands == 1)
  {
    ForEachVoxel(
      executor, "rays: grey", grid, ReadGrey<T>{ values, scaling.origins[0], scaling.valueScale, picture.features });
  }
  else
  {
    for (int c = 0; c < picture.valueChannels; ++c)
    {
      const auto group = BandGroup<T>::Of(values, frame.bands, c, picture.valueChannels);
      ForEachVoxel(executor,
                   "rays: bands",
                   grid,
                   ReadBands<T>{ group, scaling.origins[c], scaling.valueScale, picture.Channel(c) });
    }
  }
}

template <typename TExecutor>
void
FindHoles(TExecutor executor, const RayFrame & frame, const Picture & picture)
{
  const auto mark = [&](const auto & isHole) {
    ForEachVoxel(executor, "rays: holes", picture.grid, MarkHoles<std::decay_t<decltype(isHole)>>{ isHole, picture });
  };
  const auto markNotFinite = [&](const std::optional<ConstPixels> & pixels, int bands, int used) {
    if (pixels && pixels->Type().isFloat)
    {
      pixels->Visit(TypeList<float, double>{},
                    [&](const auto * values) { mark(IsNotFinite<Pointee<decltype(values)>>{ values, bands, used }); });
    }
  };
  markNotFinite(frame.values, frame.bands, frame.isColour ? 3 : frame.bands);
  markNotFinite(frame.edges, 1, 1);
  if (frame.depth)
  {
    mark(HasNoDepth{ picture.inverseDepth });
  }
  else if (frame.mask != nullptr)
  {
    mark(IsMasked{ frame.mask });
  }
}

/** Makes the picture of a frame, after FillGuards has run. With depth, `lines` is scratch of two floats a position. */
template <typename TExecutor>
void
MakePictureOn(TExecutor        executor,
              const RayFrame & frame,
              const Scaling &  scaling,
              const Picture &  picture,
              float *          lines)
{
  const Grid & grid = picture.grid;
  if (frame.values)
  {
    VisitPixels(*frame.values, [&](const auto * values) { ReadValues(executor, values, frame, scaling, picture); });
  }
  if (frame.depth)
  {
    VisitPixels(*frame.depth, [&](const auto * depth) {
      using Rule = ReadDepth<Pointee<decltype(depth)>>;
      ForEachVoxel(
        executor, "rays: depth", grid, Rule{ depth, frame.mask, scaling.inverseDepthScale, picture.inverseDepth });
    });
    for (int axis = 0; axis < 2; ++axis)
    {
      int16_t * slopes = picture.Channel(picture.valueChannels + axis);
      float *   variances = lines + grid.size;
      ForEachVoxel(
        executor, "rays: lines", grid, FitLines{ picture.inverseDepth, grid.Stride(axis), lines, variances });
      ForEachVoxel(executor,
                   "rays: slopes",
                   grid,
                   SumLines{ picture.inverseDepth, grid.Stride(1 - axis), lines, variances, slopes });
    }
  }
  if (frame.edges)
  {
    VisitPixels(*frame.edges, [&](const auto * edges) {
      using T = Pointee<decltype(edges)>;
      ForEachVoxel(
        executor, "rays: edges", grid, ReadEdges<T>{ edges, scaling.edgeOrigin, scaling.edgeScale, picture.flux });
      if (!frame.values && !frame.depth)
      {
        ForEachVoxel(executor, "rays: grey", grid, ReadGrey<T>{ edges, 0, 0, picture.features });
      }
    });
  }
  FindHoles(executor, frame, picture);

  if (frame.edges && !frame.depth)
  {
    ForEachVoxel(executor, "rays: owners", grid, ResetOwners{ picture });
    return;
  }
  const int first = frame.edges ? picture.valueChannels : 0;
  grid.Is3D() ? AddFluxOf<true>(executor, picture, first, !frame.edges)
              : AddFluxOf<false>(executor, picture, first, !frame.edges);
  if (frame.depth)
  {
    ForEachVoxel(executor, "rays: jumps", grid, MarkJumps{ picture });
  }
}

/** Fills a span of the holes around a picture. Its x and y count through the ends of all rows, or else through what is
 * left of the rows that have no pixels. */
struct FillGuard
{
  Picture picture;
  bool    isRowEnd;
  int32_t span;

  /** The empty rows are those before the origin, one after each slice, and the rest after the last. */
  CUDASEG_HD int32_t
  EmptyRow(int32_t number) const
  {
    const Grid & grid = picture.grid;
    return number + Clamp(number - grid.origin / grid.pitch + 1, 0, grid.nz) * grid.ny;
  }

  CUDASEG_HD void
  operator()(int x, int y) const
  {
    const Grid &  grid = picture.grid;
    const int32_t first = (isRowEnd ? y * grid.pitch + grid.nx : EmptyRow(y) * grid.pitch) + x * span;
    const auto    fill = [first, count = span](auto * array, auto value) {
      for (int32_t i = 0; i < count; ++i)
      {
        array[first + i] = value;
      }
    };
    for (int channel = 0; channel < picture.channels; ++channel)
    {
      fill(picture.Channel(channel), MissingFeature);
    }
    fill(picture.flux, HoleFlux);
    fill(picture.owners, Hole);
    if (picture.inverseDepth != nullptr)
    {
      fill(picture.inverseDepth, 0);
    }
  }
};

template <typename TExecutor>
void
FillGuards(TExecutor executor, const Picture & picture)
{
  const Grid & grid = picture.grid;
  const auto   fill = [&](bool isRowEnd, int32_t width, int32_t rows) {
    const int32_t span = std::is_same_v<TExecutor, Cpu> ? width : 1;
    ForEachPixel(executor, "rays: guards", width / span, rows, FillGuard{ picture, isRowEnd, span });
  };
  fill(true, grid.pitch - grid.nx, grid.size / grid.pitch);
  fill(false, grid.nx, grid.size / grid.pitch - grid.Rows());
}
} // namespace cudaseg::ray_tracing
