// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/frame.h"

#include <vector>

/** An organised point cloud has one point for each pixel, but does not say where its camera stood. The camera is found
 * from some of the points and their pixels, so the cloud may be in any frame of reference. */
namespace cudaseg::ray_tracing
{
struct PointProbe
{
  std::array<double, 3> point;
  int32_t               column; ///< It is negative if the probe found no point.
  int32_t               row;
};

struct CameraFit
{
  Projection projection;
  double     error;       ///< How far a point usually projects from its pixel, as a share of the pixels' spread.
  double     usualDepth;  ///< The median, in the cloud's unit.
  double     nearDepth;   ///< That of the nearest points, without outliers.
  double     depthSpread; ///< The range of the depths without outliers, as a share of the median.
};

/** Fewer probes than this may fit a camera by chance. */
inline constexpr size_t LeastPointProbes = 12;

/** Removes the probes that found nothing, and all those whose point is repeated, which can only be a mark for holes. */
void
KeepDistinctPoints(std::vector<PointProbe> & probes);

/** The simplest pinhole camera that fits about as well as any: one at the origin that looks along an axis, one at the
 * origin, or one anywhere. Returns nothing if none fits. */
std::optional<CameraFit>
FitCamera(const std::vector<PointProbe> & probes);

/** The same, but points that lie exactly on one plane do not determine their camera. Unless one at the origin that
 * looks along an axis fits them, they get one with square pixels that looks at their middle, in a right-handed frame.
 */
std::optional<CameraFit>
FitCameraEvenToPlane(const std::vector<PointProbe> & probes);
} // namespace cudaseg::ray_tracing
