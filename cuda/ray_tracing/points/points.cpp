// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/points/points.h"

#include "cudaseg/runtime/buffer.h"
#include "ray_tracing/points/point_rules.h"
#include "runtime/message.h"

#include <algorithm>

namespace cudaseg::ray_tracing
{
namespace
{
/** Points that usually lie farther away than this are more likely to be in millimetres than in metres. */
constexpr double FarthestInMetres = 100;

std::vector<PointProbe>
ProbeBox(Context & context, const Cloud & cloud, const ProbedBox & box)
{
  const Buffer<PointProbe> found(context, ProbedBox::Cells);
  std::vector<PointProbe>  probes(ProbedBox::Cells);
  Dispatch(context, [&](auto executor) { PointSteps<decltype(executor)>::Probe(executor, cloud, box, found.Data()); });
  context.CopyOut(probes.data(), found.Data(), found.Bytes());
  KeepDistinctPoints(probes);
  return probes;
}

/** If few cells have a point, as under a small mask, the box around those cells is probed more closely. */
std::vector<PointProbe>
ProbeCloud(Context & context, const Cloud & cloud)
{
  std::vector<PointProbe> probes = ProbeBox(context, cloud, { 0, 0, cloud.width, cloud.height });
  if (probes.empty() || probes.size() >= ProbedBox::Cells / 8)
  {
    return probes;
  }
  const auto span = [&](int32_t PointProbe::* axis, int32_t length) {
    const auto [least, most] = std::minmax_element(
      probes.begin(), probes.end(), [axis](const PointProbe & a, const PointProbe & b) { return a.*axis < b.*axis; });
    const int32_t cell = length / ProbedBox::CellsASide + 1;
    const int32_t start = Max((*least).*axis - cell, 0);
    return std::pair(start, Min((*most).*axis + cell, length) - start);
  };
  const auto [left, width] = span(&PointProbe::column, cloud.width);
  const auto [top, height] = span(&PointProbe::row, cloud.height);
  return ProbeBox(context, cloud, { left, top, width, height });
}

Cloud
CloudOf(ConstPixels points, const uint8_t * mask, const Shape & shape)
{
  return { points, mask, static_cast<int32_t>(shape.nx), static_cast<int32_t>(shape.Rows()) };
}
} // namespace

Projection
FindDepthOfPoints(Context &       context,
                  ConstPixels     points,
                  const uint8_t * mask,
                  const Shape &   shape,
                  double          unitsPerMetre,
                  float *         depth)
{
  const Cloud                    cloud = CloudOf(points, mask, shape);
  const std::vector<PointProbe>  probes = ProbeCloud(context, cloud);
  const std::optional<CameraFit> fit = FitCameraEvenToPlane(probes);
  Require(
    fit || probes.size() < LeastPointProbes,
    "the points do not lie on the rays of a pinhole camera through their pixels; give an organised cloud from one "
    "depth camera, with x, y and z as its bands, and with NaN or zeros in its holes");
  if (!fit) // A covered sensor must not end a video, so a frame with almost no points is all holes.
  {
    context.Fill(depth, 0, shape.Count() * sizeof(float));
    return Projection::Of({ 1, 1 });
  }
  Require(
    unitsPerMetre > 0 || fit->usualDepth <= FarthestInMetres,
    "the points lie about ",
    cudaseg::Rounded(fit->usualDepth),
    " ahead of the camera, which is unlikely in metres; give a depth scale of 1000 if they are in millimetres, or "
    "of 1 if they are in metres");
  Dispatch(context, [&](auto executor) {
    PointSteps<decltype(executor)>::FindDepth(executor, cloud, fit->projection, fit->nearDepth / 100, depth);
  });
  return fit->projection;
}

bool
HoldsPoints(Context & context, const RayFrame & frame, const Shape & shape)
{
  // Clouds are often padded to four bands. Of a stack, the first slice tells.
  if (!frame.values || frame.bands < 3 || frame.bands > 4 || !frame.values->Type().isSigned ||
      std::max(shape.nx, shape.ny) > 65536)
  {
    return false;
  }
  Cloud cloud = CloudOf(*frame.values, frame.mask, { shape.nx, shape.ny, 1 });
  cloud.bands = static_cast<int32_t>(frame.bands);
  const std::vector<PointProbe> probes = ProbeBox(context, cloud, { 0, 0, cloud.width, cloud.height });
  double                        least = 0;
  double                        most = 0;
  for (const PointProbe & probe : probes)
  {
    least = std::min({ least, probe.point[0], probe.point[1], probe.point[2] });
    most = std::max({ most, probe.point[0], probe.point[1], probe.point[2] });
  }
  // No photograph fits a camera, but a made-up ramp of colours does. It has no negative values, and an even depth.
  const bool isNegative = least < -0.05 * most;
  if (probes.size() < 4 * LeastPointProbes || (!isNegative && most <= 1))
  {
    return false;
  }
  const std::optional<CameraFit> fit = FitCamera(probes);
  return fit && (isNegative || (fit->error < 0.002 && fit->depthSpread > 0.05));
}
} // namespace cudaseg::ray_tracing
