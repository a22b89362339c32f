// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/features/reading.h"
#include "ray_tracing/workspace.h"

// The estimates that the host makes from a few thousand probes of a frame. probes.h takes those.
namespace cudaseg::ray_tracing
{
inline constexpr int ProbeCount = 4096;

/** A probe that fell on a hole. */
inline constexpr double NoProbe = std::numeric_limits<double>::infinity();

struct Extremes
{
  double least;
  double most; ///< Less than the least if there is no value.
};

/** What the frame's unit is in counts. */
struct Units
{
  double counts = CountsPerLab;
  double span = CountsPerSpan; ///< Of the usual values.
  double step = 0;             ///< Between two whole values, or 0.
  double depthNoise = 0;       ///< In metres.
};

/** What the values of a colour image are divided by. */
double
WhiteOf(double bright);

/** The greatest of some series of probes, without outliers. */
double
HighValue(Workspace & workspace, int series);

/** Sets each band's origin, from its probes in the workspace. Returns the widest band's span without its outliers. */
double
CentreBands(Workspace & workspace, int channels, Scaling & scaling);

/** The counts for a unit of the values. `reach` is the farthest that one lies from its origin. */
Units
ScaleBands(double span, double reach, bool areWhole);

/** From probes of the inverse depth, in 1 / the frame's unit, and then of its second difference. Returns the noise of
 * the inverse depth. `given` is that, or 0. */
double
EstimateDepthNoise(Workspace & workspace, double given, bool areWhole);

/** From probes of the flux, which are 0 beside flat ground. Sets what is reported in `thresholds`. */
Limits
EstimateLimits(Workspace &        workspace,
               const Units &      units,
               bool               hasEdges,
               const RayOptions & options,
               RayThresholds &    thresholds);
} // namespace cudaseg::ray_tracing
