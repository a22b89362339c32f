// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/features/estimates.h"

#include <algorithm>
#include <numeric>

namespace cudaseg::ray_tracing
{
namespace
{
/** The valid probes of one series. */
class Sample
{
public:
  Sample(Workspace & workspace, int series)
    : m_Values(workspace.sorted)
  {
    const auto first = workspace.probes.begin() + series * ProbeCount;
    m_Values.resize(ProbeCount);
    m_Values.erase(std::remove_copy(first, first + ProbeCount, m_Values.begin(), NoProbe), m_Values.end());
  }

  double
  Count() const
  {
    return static_cast<double>(m_Values.size());
  }

  bool
  AreInversesWhole() const
  {
    return std::all_of(
      m_Values.begin(), m_Values.end(), [](double value) { return 1 / std::floor(1 / value + 0.5) == value; });
  }

  void
  DropZeros()
  {
    m_Values.erase(std::remove(m_Values.begin(), m_Values.end(), 0.0), m_Values.end());
  }

  /** The distance between neighbouring values, if there are many and it is mostly the same; otherwise 0. It uses the
   * sample up. */
  double
  EvenStep()
  {
    std::sort(m_Values.begin(), m_Values.end());
    std::adjacent_difference(m_Values.begin(), m_Values.end(), m_Values.begin());
    std::fill_n(m_Values.begin(), std::min<size_t>(m_Values.size(), 1), 0);
    DropZeros();
    return Count() >= 10 && Quantile(0.7) < 1.3 * Quantile(0.1) ? Quantile(0.5) : 0;
  }

  /** Returns 0 if the sample is empty. */
  double
  Quantile(double share)
  {
    if (m_Values.empty())
    {
      return 0;
    }
    const auto nth = m_Values.begin() + static_cast<ptrdiff_t>(share * (Count() - 1));
    std::nth_element(m_Values.begin(), nth, m_Values.end());
    return *nth;
  }

private:
  std::vector<double> & m_Values;
};

/** Values that are this many spans from their origin are outliers, and need not keep their order. */
constexpr double MostSpans = 32;
} // namespace

double
WhiteOf(double bright)
{
  // Resampling can overshoot white, so each usual range gets some slack.
  for (const double white : { 1, 255, 1023, 4095, 16383, 65535 })
  {
    if (bright <= (white == 1 ? 1.5 : 1.25) * white)
    {
      return white;
    }
  }
  return Min(bright, 1e30);
}

double
HighValue(Workspace & workspace, int series)
{
  double high = -NoProbe;
  for (int i = 0; i < series; ++i)
  {
    high = Max(high, Sample(workspace, i).Quantile(0.998));
  }
  return high;
}

double
CentreBands(Workspace & workspace, int channels, Scaling & scaling)
{
  double span = 0;
  for (int channel = 0; channel < channels; ++channel)
  {
    Sample sample(workspace, channel);
    scaling.origins[channel] = sample.Quantile(0.5);
    span = Max(span, sample.Quantile(0.995) - sample.Quantile(0.005));
  }
  return span;
}

Units
ScaleBands(double span, double reach, bool areWhole)
{
  span = span > 0 ? span : reach;
  if (!(span > 1e-300 && span < 1e300))
  {
    return { span > 1 ? 1e-305 : 1, CountsPerSpan, 0, 0 };
  }
  const double counts = Min(CountsPerSpan / span, LargestFeature / Clamp(reach, span, MostSpans * span));
  // A few whole values are classes, and not steps of a slope.
  return { counts, span * counts, areWhole && span >= 16 ? counts : 0, 0 };
}

double
EstimateDepthNoise(Workspace & workspace, double given, bool areWhole)
{
  Sample       inverses(workspace, 0);
  const double usual = inverses.Quantile(0.5);
  const double nearest = Min(inverses.Quantile(0.999), 16 * usual);
  areWhole = areWhole || (usual < 0.01 && inverses.AreInversesWhole());
  // Of normal noise, the median second difference is 1.65 deviations. Steps of disparity, or of whole numbers, are
  // noise too, but most probes lie flat between them.
  const double step = Max(Min(inverses.EvenStep(), usual / 16), areWhole ? usual * usual : 0);
  const double measured = Max(Sample(workspace, 1).Quantile(0.5) / 1.65, 0.3 * step);
  const double least = Max(usual / 2000, nearest * (2 * CountsPerDepthNoise / LargestInverseDepth));
  const double noise = Max(given > 0 ? given : measured, least);
  return noise > 0 ? noise : 1e-6;
}

Limits
EstimateLimits(Workspace &        workspace,
               const Units &      units,
               bool               hasEdges,
               const RayOptions & options,
               RayThresholds &    thresholds)
{
  // Flat padding says nothing about the noise. But if nearly all is flat, the rest is edges, and the noise is 0.
  Sample       flux(workspace, 0);
  const double valid = flux.Count();
  flux.DropZeros();
  const double median = flux.Count() * 20 > valid ? flux.Quantile(0.5) : 0;

  const RayThresholds & given = options.thresholds;
  const auto            insensitivity = static_cast<float>(0.5 - options.sensitivity);
  const float           scale = portable::Exp(SensitivityRange * insensitivity);
  const double          estimate = Max(NoiseFloor * units.span, units.step) + NoiseShare * median;
  const auto  noise = static_cast<float>(Clamp(given.noise > 0 ? given.noise * units.counts : estimate, 1., 1e5));
  const float valueNoise = hasEdges && units.depthNoise == 0 ? MapValueShare * CountsPerSpan : noise;
  const auto  limit = [&](float factor, float unit, double fixed = 0) {
    return fixed > 0 ? Limit{ static_cast<float>(Min(fixed * units.counts, 1e6)), 0 }
                     : Limit{ factor * scale * unit, factor * scale * TextureShare };
  };

  Limits limits{};
  limits.noise = noise;
  limits.valueNoise = valueNoise;
  limits.seedFlux = hasEdges ? MapSeedShare * CountsPerSpan : 0;
  limits.span = static_cast<float>(units.span);
  limits.mostTexture = hasEdges ? 0 : (units.depthNoise > 0 ? 1.0F : 8.0F) * noise;
  limits.edge = limit(EdgeLimit, noise, given.edge);
  limits.deviation = limit(DeviationLimit, valueNoise);
  limits.accumulation = limit(AccumulationLimit, noise);
  limits.link = limit(LinkLimit, valueNoise, given.link);
  limits.clash = limit(ClashLimit, valueNoise, given.link * (ClashLimit / LinkLimit));
  limits.border = given.edge > 0
                    ? limits.edge.base
                    : (given.noise > 0 ? 2 * noise : MapBorderNoise * noise + MapBorderShare * limits.span);
  limits.planeScale = scale * scale;
  limits.scoreBias = -4 * insensitivity;
  limits.noiseScore = NoiseWeight * portable::Log(noise / (0.03F * limits.span));
  thresholds = {
    noise / units.counts, limits.edge.base / units.counts, limits.link.base / units.counts, units.depthNoise
  };
  return limits;
}
} // namespace cudaseg::ray_tracing
