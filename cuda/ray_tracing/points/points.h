// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/shape.h"
#include "cudaseg/ray_tracing/frame.h"

/** An organised point cloud is segmented as the depth image that its camera saw. */
namespace cudaseg::ray_tracing
{
/** The frame with `depth` as its depth image if it has points, and otherwise as it is. */
inline RayFrame
WithDepthOfPoints(RayFrame frame, const float * depth = nullptr)
{
  frame.depth = frame.points ? std::optional<ConstPixels>(depth) : frame.depth;
  return frame;
}

/** Finds the camera of a cloud, and writes their depth in the cloud's unit, with 0 for a hole. Throws if no
 * camera fits, or if `unitsPerMetre` is 0 and the points are evidently not in metres. */
Projection
FindDepthOfPoints(Context &       context,
                  ConstPixels     points,
                  const uint8_t * mask,
                  const Shape &   shape,
                  double          unitsPerMetre,
                  float *         depth);

/** Whether the three bands of a 2D frame's values are evidently the coordinates of points, and not colours. */
bool
HoldsPoints(Context & context, const RayFrame & frame, const Shape & shape);
} // namespace cudaseg::ray_tracing
