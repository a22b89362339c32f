// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/features/picture.h"
#include "cudaseg/ray_tracing/ray_tracing.h"

#include <limits>

/** The rules with which the first stage turns a frame's values into features, one pixel at a time. */
namespace cudaseg::ray_tracing
{
template <typename T>
CUDASEG_HD bool
IsFinite(T value)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    return value >= -std::numeric_limits<T>::max() && value <= std::numeric_limits<T>::max();
  }
  else
  {
    return true;
  }
}

template <typename T>
CUDASEG_HD bool
IsDepth(T value)
{
  return value > 0 && value < std::numeric_limits<T>::max();
}

/** Calls `function` with a typed pointer to pixels. */
template <typename TFunction>
void
VisitPixels(const ConstPixels & pixels, const TFunction & function)
{
  pixels.Visit(PixelTypes{}, function);
}

/** Rounds a number of counts that is known to lie within LargestFeature of 0. */
CUDASEG_HD inline int16_t
Rounded(float counts)
{
  constexpr float Lift = 16384;
  return static_cast<int16_t>(static_cast<int32_t>(counts + (Lift + 0.5F)) - static_cast<int32_t>(Lift));
}

CUDASEG_HD inline int16_t
FeatureOf(float counts)
{
  return Rounded(Clamp(counts, -LargestFeature, LargestFeature));
}

/** The mean of some neighbouring bands, which is one channel. */
template <typename T>
struct BandGroup
{
  const T * first;
  int       bands;
  int       count;

  static BandGroup
  Of(const T * values, int bands, int channel, int channels)
  {
    const int begin = channel * bands / channels;
    return { values + begin, bands, (channel + 1) * bands / channels - begin };
  }

  CUDASEG_HD double
  At(int64_t pixel) const
  {
    double sum = first[pixel * bands];
    for (int band = 1; band < count; ++band)
    {
      sum += first[pixel * bands + band];
    }
    return count == 1 ? sum : sum / count;
  }
};

/** How a frame's numbers become counts. */
struct Scaling
{
  double origins[MostBands] = {};
  double valueScale = 1; ///< For colour it scales white to 1.
  double edgeOrigin = 0;
  double edgeScale = 1;
  double inverseDepthScale = 1; ///< The inverse depth in counts is this divided by the depth.
};

template <typename T>
struct ReadGrey
{
  const T * values;
  double    origin;
  double    scale;
  int16_t * channel;

  CUDASEG_HD void
  operator()(int64_t source, int32_t at) const
  {
    channel[at] = FeatureOf(static_cast<float>(Clamp((values[source] - origin) * scale, -1e9, 1e9)));
  }
};

template <typename T>
struct ReadBands
{
  BandGroup<T> group;
  double       origin;
  double       scale;
  int16_t *    channel;

  CUDASEG_HD void
  operator()(int64_t source, int32_t at) const
  {
    channel[at] = FeatureOf(static_cast<float>(Clamp((group.At(source) - origin) * scale, -1e9, 1e9)));
  }
};

/** sRGB's curve, by a polynomial that is within 0.02 of the right lightness. */
CUDASEG_HD inline float
LinearOf(float x)
{
  const float curve =
    0.00094217F + x * (0.03212608F + x * (0.5236584F + x * (0.65608612F + x * (-0.29580199F + x * 0.08318049F))));
  return x > 0.04045F ? curve : x * (1 / 12.92F);
}

/** CIELAB's curve. Two of Newton's steps find the inverse cube root, which needs no division. */
CUDASEG_HD inline float
LabCurve(float x)
{
  const float above = Max(x, 0.008856F);
  const auto  third = static_cast<int32_t>(static_cast<float>(portable::BitCast<int32_t>(above)) * (1.0F / 3));
  auto        root = portable::BitCast<float>(0x54a20000 - third);
  root *= 4.0F / 3 - above * (1.0F / 3) * root * (root * root);
  root *= 4.0F / 3 - above * (1.0F / 3) * root * (root * root);
  return x > 0.008856F ? above * (root * root) : x * 7.787F + 4.0F / 29;
}

struct Lab
{
  float l, a, b;
};

/** From sRGB between 0 and 1, with a white of D65. */
CUDASEG_HD inline Lab
LabOf(float red, float green, float blue)
{
  const float r = LinearOf(red);
  const float g = LinearOf(green);
  const float b = LinearOf(blue);
  const float x = LabCurve(0.433953F * r + 0.376219F * g + 0.189828F * b);
  const float y = LabCurve(0.212671F * r + 0.715160F * g + 0.072169F * b);
  const float z = LabCurve(0.017758F * r + 0.109477F * g + 0.872765F * b);
  return { 116 * y - 16, 500 * (x - y), 200 * (y - z) };
}

/** Reads sRGB as CIELAB. TBands is the number of bands, or 0 if that is known only at run time. */
template <typename T, int TBands>
struct ReadColour
{
  const T * values;
  int       bands;
  float     scale;
  Picture   picture;

  CUDASEG_HD float
  Unit(T value) const
  {
    const float unit = static_cast<float>(value) * scale;
    return std::is_same_v<T, uint8_t> ? unit : Clamp(unit, 0.0F, 1.0F);
  }

  CUDASEG_HD void
  operator()(int64_t source, int32_t at) const
  {
    const T * rgb = values + source * (TBands != 0 ? TBands : bands);
    const Lab lab = LabOf(Unit(rgb[0]), Unit(rgb[1]), Unit(rgb[2]));
    // No colour is farther than about 110 from 0 along an axis of CIELAB, so the features need no clamping.
    picture.Channel(0)[at] = Rounded(lab.l * CountsPerLab);
    picture.Channel(1)[at] = Rounded(lab.a * (CountsPerLab * ChromaWeight));
    picture.Channel(2)[at] = Rounded(lab.b * (CountsPerLab * ChromaWeight));
  }
};

template <typename T>
struct ReadEdges
{
  const T *  edges;
  double     origin;
  double     scale;
  uint16_t * flux;

  CUDASEG_HD void
  operator()(int64_t source, int32_t at) const
  {
    flux[at] = static_cast<uint16_t>(Clamp((edges[source] - origin) * scale + 0.5, 0.0, double{ LargestFlux }));
  }
};

/** The largest inverse depth in counts. The 64-bit sums of a plane's fit can hold the squares of 2^26 of these. */
inline constexpr double LargestInverseDepth = 1 << 18;

template <typename T>
struct ReadDepth
{
  const T *       depth;
  const uint8_t * mask;
  double          scale;
  int32_t *       inverseDepth;

  CUDASEG_HD void
  operator()(int64_t source, int32_t at) const
  {
    const bool isValid = IsDepth(depth[source]) && (mask == nullptr || mask[source] != 0);
    inverseDepth[at] = isValid ? static_cast<int32_t>(Clamp(scale / depth[source] + 0.5, 1.0, LargestInverseDepth)) : 0;
  }
};

/** This and the next two are the tests for a hole that MarkHoles takes. */
struct IsMasked
{
  const uint8_t * mask;

  CUDASEG_HD bool
  operator()(int64_t source, int32_t) const
  {
    return mask[source] == 0;
  }
};

struct HasNoDepth
{
  const int32_t * inverseDepth;

  CUDASEG_HD bool
  operator()(int64_t, int32_t at) const
  {
    return inverseDepth[at] == 0;
  }
};

template <typename T>
struct IsNotFinite
{
  const T * values;
  int       bands;
  int       used;

  CUDASEG_HD bool
  operator()(int64_t source, int32_t) const
  {
    bool isFinite = true;
    for (int band = 0; band < used; ++band)
    {
      isFinite = isFinite && IsFinite(values[source * bands + band]);
    }
    return !isFinite;
  }
};

template <typename TTest>
struct MarkHoles
{
  TTest   isHole;
  Picture picture;

  CUDASEG_HD void
  operator()(int64_t source, int32_t at) const
  {
    if (isHole(source, at))
    {
      for (int channel = 0; channel < picture.channels; ++channel)
      {
        picture.Channel(channel)[at] = MissingFeature;
      }
    }
  }
};
} // namespace cudaseg::ray_tracing
