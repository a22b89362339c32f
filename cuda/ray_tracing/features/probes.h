// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/atomic.h"
#include "cudaseg/primitives/for_each.h"
#include "primitives/order_key.h"
#include "ray_tracing/features/estimates.h"

/** The first stage samples a frame at a fixed set of points, called probes, from which estimates.h finds its scales. */
namespace cudaseg::ray_tracing
{
/** The n-th point of a low-discrepancy sequence in a box: multiples of the powers of 1 / 1.2207, the root of
 * x^4 = x + 1, in 32-bit fractions. */
CUDASEG_HD inline Grid::Point
EvenPoint(uint32_t n, const Grid::Point & size)
{
  const auto along = [n](uint32_t step, int32_t length) {
    return static_cast<int32_t>(uint64_t{ n * step + 0x80000000U } * static_cast<uint32_t>(length) >> 32);
  };
  return { along(0xd1b54a33U, size.x), along(0xabc98389U, size.y), along(0x8cb92ba7U, size.z) };
}

CUDASEG_HD inline Grid::Point
ProbePoint(const Grid & grid, int64_t probe)
{
  return EvenPoint(static_cast<uint32_t>(probe), { grid.nx, grid.ny, grid.nz });
}

CUDASEG_HD inline int64_t
SourceOf(const Grid & grid, const Grid::Point & point)
{
  return (int64_t{ point.z } * grid.ny + point.y) * grid.nx + point.x;
}

template <typename T>
struct ProbeValues
{
  Grid            grid;
  BandGroup<T>    group;
  const uint8_t * mask;
  double *        probes;

  CUDASEG_HD void
  operator()(int64_t probe) const
  {
    const int64_t source = SourceOf(grid, ProbePoint(grid, probe));
    const double  value = group.At(source);
    probes[probe] = IsFinite(value) && (mask == nullptr || mask[source] != 0) ? value : double{ NoProbe };
  }
};

/** The second difference spans some pixels, because a sensor's noise is alike in neighbours. */
template <typename T>
struct ProbeDepth
{
  Grid            grid;
  const T *       depth;
  const uint8_t * mask;
  double *        probes;

  CUDASEG_HD double
  InverseAt(int32_t x, int32_t y) const
  {
    if (x < 0 || y < 0 || x >= grid.nx || y >= grid.ny)
    {
      return NoProbe;
    }
    const int64_t source = SourceOf(grid, { x, y, 0 });
    return IsDepth(depth[source]) && (mask == nullptr || mask[source] != 0) ? 1.0 / depth[source] : double{ NoProbe };
  }

  CUDASEG_HD void
  operator()(int64_t probe) const
  {
    const Grid::Point at = ProbePoint(grid, probe);
    const int32_t     dy = probe % 2 == 0 ? Guard : -Guard;
    const double      here = InverseAt(at.x, at.y);
    const double      bend = InverseAt(at.x - Guard, at.y - dy) + InverseAt(at.x + Guard, at.y + dy) - 2 * here;
    probes[probe] = here;
    probes[ProbeCount + probe] = IsFinite(bend) ? Max(bend, -bend) : double{ NoProbe };
  }
};

/** How far from a probe flat ground makes it count for nothing. */
inline constexpr int32_t FlatDistance = 3;

/** The flux at a probe, or 0 if there is flat ground `far` pixels from it. `fluxAt(x, y, z)` reads a pixel's flux. */
template <typename TFluxAt>
CUDASEG_HD double
FluxProbe(const Grid & grid, const Grid::Point & at, int32_t far, const TFluxAt & fluxAt)
{
  const uint16_t flux = fluxAt(at.x, at.y, at.z);
  const auto     isFlat = [&](int32_t dx, int32_t dy, int32_t dz) {
    const int32_t x = Clamp(at.x + dx, 0, grid.nx - 1);
    const int32_t y = Clamp(at.y + dy, 0, grid.ny - 1);
    return fluxAt(x, y, Clamp(at.z + dz, 0, grid.nz - 1)) == 0;
  };
  bool isNearFlat = false;
  for (int32_t way = -far; way <= far; way += 2 * far)
  {
    isNearFlat = isNearFlat || isFlat(way, way, far) || isFlat(way, -way, -far) || isFlat(way, 0, 0) ||
                 isFlat(0, way, 0) || isFlat(0, 0, way);
  }
  return flux == HoleFlux ? double{ NoProbe } : (isNearFlat ? 0 : flux);
}

struct ProbeFlux
{
  Picture  picture;
  double * probes;

  CUDASEG_HD void
  operator()(int64_t probe) const
  {
    // The flux of a jump in depth spreads as far as the fit of a slope.
    const int32_t far = picture.inverseDepth != nullptr ? 3 * Guard : FlatDistance;
    probes[probe] =
      FluxProbe(picture.grid, ProbePoint(picture.grid, probe), far, [this](int32_t x, int32_t y, int32_t z) {
        return picture.flux[picture.grid.At(x, y, z)];
      });
  }
};

/** Lowers two words to the order of the least valid value of some bands, and to that of the negated greatest. */
template <typename TExecutor, typename T>
struct FindExtremes
{
  static constexpr int64_t Pixels = std::is_same_v<TExecutor, Cpu> ? 64 : 16;

  BandGroup<T>    group;
  const uint8_t * mask;
  int64_t         count;
  uint64_t *      orders;

  CUDASEG_HD void
  operator()(int64_t chunk) const
  {
    T             least = std::numeric_limits<T>::max();
    T             most = std::numeric_limits<T>::lowest();
    const int64_t end = Min(count, (chunk + 1) * Pixels);
    const auto    see = [&](T value) {
      least = IsFinite(value) ? Min(least, value) : least;
      most = IsFinite(value) ? Max(most, value) : most;
    };
    if (mask == nullptr && group.count == group.bands)
    {
      for (int64_t i = chunk * Pixels * group.bands; i < end * group.bands; ++i)
      {
        see(group.first[i]);
      }
    }
    else
    {
      for (int64_t pixel = chunk * Pixels; pixel < end; ++pixel)
      {
        for (int band = 0; band < group.count && (mask == nullptr || mask[pixel] != 0); ++band)
        {
          see(group.first[pixel * group.bands + band]);
        }
      }
    }
    Lower(orders, OrderKey(least));
    Lower(orders + 1, OrderKey(-static_cast<double>(most)));
  }

  CUDASEG_HD static void
  Lower(uint64_t * at, uint64_t order)
  {
    if (order < Atomic<TExecutor>::Load(at))
    {
      Atomic<TExecutor>::Min(at, order);
    }
  }
};

template <typename TExecutor>
class Prober
{
public:
  Prober(TExecutor executor, Workspace & workspace, const RayFrame & frame, const Picture & picture)
    : m_Executor(executor)
    , m_Workspace(workspace)
    , m_Frame(frame)
    , m_Picture(picture)
    , m_Probes(workspace.Take<double>(Slot::Probes, int64_t{ Max(picture.valueChannels, 2) } * ProbeCount))
  {}

  /** Finds how the frame's values become counts. Call it before the picture is made. */
  Scaling
  FindScaling(const RayOptions & options)
  {
    Scaling scaling;
    if (m_Frame.values)
    {
      VisitPixels(*m_Frame.values, [&](const auto * values) { ScaleValues(values, scaling); });
    }
    if (m_Frame.edges)
    {
      VisitPixels(*m_Frame.edges, [&](const auto * edges) {
        const Extremes extremes = ExtremesOf(BandGroup<Pointee<decltype(edges)>>{ edges, 1, 1 });
        Probe(edges, 1, 1, 1);
        const double high = HighValue(m_Workspace, 1);
        m_Units = ScaleBands(0, (high > extremes.least ? high : extremes.most) - extremes.least, false);
        scaling.edgeOrigin = extremes.least;
        scaling.edgeScale = m_Units.counts;
      });
    }
    if (m_Frame.depth)
    {
      VisitPixels(*m_Frame.depth, [&](const auto * depth) {
        using Rule = ProbeDepth<Pointee<decltype(depth)>>;
        ForEach(m_Executor, "rays: probe depth", ProbeCount, Rule{ m_Picture.grid, depth, m_Frame.mask, m_Probes });
      });
      Fetch(2);
      const double perMetre = options.camera.unitsPerMetre;
      const double noise =
        EstimateDepthNoise(m_Workspace, options.thresholds.depthNoise / perMetre, !m_Frame.depth->Type().isFloat);
      scaling.inverseDepthScale = CountsPerDepthNoise / noise;
      m_Units.depthNoise = noise * perMetre;
    }
    return scaling;
  }

  /** Finds the limits from the flux. `probe(probes)` must write what ProbeFlux does. */
  template <typename TProbe>
  Limits
  FindLimits(const RayOptions & options, RayThresholds & thresholds, const TProbe & probe)
  {
    probe(m_Probes);
    Fetch(1);
    return EstimateLimits(m_Workspace, m_Units, m_Frame.edges.has_value(), options, thresholds);
  }

private:
  void
  Fetch(int series)
  {
    m_Workspace.probes.resize(size_t{ ProbeCount } * series);
    m_Executor.context.CopyOut(m_Workspace.probes.data(), m_Probes, m_Workspace.probes.size() * sizeof(double));
  }

  /** Takes a series of probes for each channel. The channels share out the first `used` bands. */
  template <typename T>
  void
  Probe(const T * values, int bands, int used, int channels)
  {
    for (int c = 0; c < channels; ++c)
    {
      BandGroup<T> group = BandGroup<T>::Of(values, used, c, channels);
      group.bands = bands;
      ForEach(m_Executor,
              "rays: probe values",
              ProbeCount,
              ProbeValues<T>{ m_Picture.grid, group, m_Frame.mask, m_Probes + c * ProbeCount });
    }
    Fetch(channels);
  }

  template <typename T>
  Extremes
  ExtremesOf(const BandGroup<T> & group)
  {
    using Rule = FindExtremes<TExecutor, T>;
    const int64_t           count = int64_t{ m_Picture.grid.nx } * m_Picture.grid.Rows();
    auto *                  orders = m_Workspace.Take<uint64_t>(Slot::Extremes, 2);
    std::array<uint64_t, 2> found{};
    m_Executor.context.Fill(orders, 0xff, sizeof(found));
    ForEach(m_Executor, "rays: extremes", DivideUp(count, Rule::Pixels), Rule{ group, m_Frame.mask, count, orders });
    m_Executor.context.CopyOut(found.data(), orders, sizeof(found));
    return { ValueOfKey(found[0]), -ValueOfKey(found[1]) };
  }

  template <typename T>
  void
  ScaleValues(const T * values, Scaling & scaling)
  {
    if (m_Frame.isColour && std::is_same_v<T, uint8_t>)
    {
      scaling.valueScale = 1.0 / 255;
      return;
    }
    const int channels = m_Picture.valueChannels;
    Probe(values, m_Frame.bands, m_Frame.isColour ? 3 : m_Frame.bands, channels);
    if (m_Frame.isColour)
    {
      const double high = HighValue(m_Workspace, 3);
      scaling.valueScale = 1 / WhiteOf(high > 0 ? high : ExtremesOf(BandGroup<T>{ values, m_Frame.bands, 3 }).most);
      return;
    }
    const double span = CentreBands(m_Workspace, channels, scaling);
    double       reach = 0;
    for (int c = 0; c < channels; ++c)
    {
      const Extremes extremes = ExtremesOf(BandGroup<T>::Of(values, m_Frame.bands, c, channels));
      reach = Max(reach, Max(extremes.most - scaling.origins[c], scaling.origins[c] - extremes.least));
    }
    m_Units = ScaleBands(span, reach, std::is_integral_v<T>);
    scaling.valueScale = m_Units.counts;
  }

  TExecutor        m_Executor;
  Workspace &      m_Workspace;
  const RayFrame & m_Frame;
  const Picture &  m_Picture;
  double *         m_Probes;
  Units            m_Units;
};
} // namespace cudaseg::ray_tracing
