// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/ray_tracing/ray_tracing.h"

#include "ray_tracing/phases.h"
#include "ray_tracing/points/points.h"

namespace cudaseg
{
namespace
{
/** The focal length along x, in pixels. It is the part of the first row that lies across the camera's axis. */
double
FocalLengthOf(const Projection & projection)
{
  const auto dot = [](const std::array<double, 4> & a, const std::array<double, 4> & b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  };
  const std::array<double, 4> & first = projection.rows[0];
  const std::array<double, 4> & axis = projection.rows[2];
  const double                  along = dot(first, axis) / dot(axis, axis);
  return std::sqrt(std::max(dot(first, first) / dot(axis, axis) - along * along, 0.0));
}
} // namespace

RayTracer::RayTracer() = default;
RayTracer::~RayTracer() = default;
RayTracer::RayTracer(RayTracer &&) noexcept = default;
RayTracer &
RayTracer::operator=(RayTracer &&) noexcept = default;

RayResult
RayTracer::Segment(Context &          context,
                   const RayFrame &   frame,
                   const Shape &      shape,
                   const RayOptions & options,
                   Pixels             labels)
{
  m_Regions.Clear();
  CheckRayTracing(frame, shape, options);
  if (shape.Count() == 0)
  {
    return {};
  }
  if (!m_Workspace)
  {
    m_Workspace = std::make_unique<ray_tracing::Workspace>();
  }
  m_Workspace->Begin(context, options.memoryLimit);
  try
  {
    m_Workspace->Plan(RayTracingBytes(frame, shape, options));
    RayOptions                used = options;
    std::optional<Projection> projection;
    if (frame.points)
    {
      auto *   depth = m_Workspace->Take<float>(ray_tracing::Slot::DepthOfPoints, shape.Count());
      double & perMetre = used.camera.unitsPerMetre;
      projection = ray_tracing::FindDepthOfPoints(context, *frame.points, frame.mask, shape, perMetre, depth);
      perMetre = perMetre > 0 ? perMetre : 1;
      used.camera.fx = FocalLengthOf(*projection); // Superpixels weigh a step in depth by it.
      m_DepthOfPoints = depth;
    }
    const RayFrame  withDepth = ray_tracing::WithDepthOfPoints(frame, m_DepthOfPoints);
    const RayResult result = Dispatch(context, [&](auto executor) {
      return ray_tracing::Segment(executor, *m_Workspace, withDepth, shape, used, labels);
    });
    context.Synchronize();
    if (options.measure)
    {
      m_Workspace->ExpectMore(0);
      m_Workspace->Plan((std::max(result.regions, result.seeds) - result.seeds) * RegionTable::BytesPerRegion(frame));
      m_Regions.Measure(
        context, frame, shape, used.camera, { labels.Data(), labels.Type() }, result.regions, projection);
    }
    return result;
  }
  catch (...)
  {
    if (context.OnDevice())
    {
      device::Drain(context.Stream());
    }
    m_Workspace.reset();
    m_Regions.Clear();
    throw;
  }
}

uint64_t
RayTracer::Bytes() const
{
  return m_Workspace ? m_Workspace->Bytes() : 0;
}

uint64_t
RayTracer::Allocations() const
{
  return m_Workspace ? m_Workspace->Allocations() : 0;
}
} // namespace cudaseg
