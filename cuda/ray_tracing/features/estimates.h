// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/features/reading.h"
#include "ray_tracing/workspace.h"

/** The scales and thresholds that the host estimates in the first stage, from a few thousand samples of a frame. The
 * samples are called probes, and probes.h takes them. */
namespace cudaseg::ray_tracing
{
inline constexpr int ProbeCount = 4096;

/** The value of a probe that fell on a hole. */
inline constexpr double NoProbe = std::numeric_limits<double>::infinity();

struct Extremes
{
  double least;
  double most; ///< It is less than `least` if there is no value.
};

/** How the frame's unit relates to counts. */
struct Units
{
  double counts = CountsPerLab;
  double span = CountsPerSpan; ///< The range of the usual values, in counts.
  double step = 0;             ///< The counts between two whole values, or 0.
  double depthNoise = 0;       ///< In metres.
};

/** The value of white in a colour image whose bright values reach `bright`. */
double
WhiteOf(double bright);

/** The greatest of some series of probes, without outliers. */
double
HighValue(Workspace & workspace, int series);

/** Sets each band's origin, from its probes in the workspace. Returns the widest band's span without its outliers. */
double
CentreBands(Workspace & workspace, int channels, Scaling & scaling);

/** Chooses the counts for a unit of the values. `reach` is the farthest that any value lies from its origin. */
Units
ScaleBands(double span, double reach, bool areWhole);

/** Estimates the noise of the inverse depth, in 1 / the frame's unit. The workspace has probes of the inverse depth,
 * and then of its second difference. `given` replaces the estimate unless it is 0. */
double
EstimateDepthNoise(Workspace & workspace, double given, bool areWhole);

/** Estimates the limits from probes of the flux, which are 0 beside flat ground, and reports them in `thresholds`. */
Limits
EstimateLimits(Workspace &        workspace,
               const Units &      units,
               bool               hasEdges,
               const RayOptions & options,
               RayThresholds &    thresholds);
} // namespace cudaseg::ray_tracing
