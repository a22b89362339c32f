// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/pixels.h"

#include <array>
#include <iosfwd>
#include <optional>

namespace cudaseg
{
/** A pinhole camera, in pixels; the first pixel's centre is 0, 0. Depth is measured along its axis. */
struct Camera
{
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  double unitsPerMetre = 0;

  /** From the matrix with the rows (fx, 0, cx), (0, fy, cy) and (0, 0, 1), as OpenCV and ROS give it. Throws for any
   * other, such as one that is transposed or has a skew. */
  static Camera
  FromMatrix(const std::array<double, 9> & rows, double unitsPerMetre);

  bool
  operator!=(const Camera & other) const
  {
    return fx != other.fx || fy != other.fy || cx != other.cx || cy != other.cy || unitsPerMetre != other.unitsPerMetre;
  }
};

/** A camera that may stand anywhere. Its rows take a point (x, y, z, 1) to (u d, v d, d), where d is the point's depth
 * and (u, v) is its pixel, counted from any centre. */
struct Projection
{
  std::array<std::array<double, 4>, 3> rows;

  /** That of a camera at the origin, with x to the right, y down and z ahead. */
  static Projection
  Of(const Camera & camera)
  {
    return { { { { camera.fx, 0, 0, 0 }, { 0, camera.fy, 0, 0 }, { 0, 0, 1, 0 } } } };
  }

  std::array<double, 3>
  Apply(const std::array<double, 3> & point) const
  {
    const auto times = [&](const std::array<double, 4> & row) {
      return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
    };
    return { times(rows[0]), times(rows[1]), times(rows[2]) };
  }
};

/** What an image holds. */
enum class RayInput
{
  Auto,
  Bands,  ///< One or more bands, which all count alike.
  Colour, ///< sRGB, which is compared in CIELAB.
  Depth,
  Edges,
  Points ///< An organised point cloud, whose three bands are x, y and z.
};

std::ostream &
operator<<(std::ostream & stream, RayInput kind);

/** Resolves Auto to a definite kind. `lacksDepth` says that a camera is given but no separate depth image. */
inline RayInput
ResolveRayInput(RayInput kind, bool isRgb, bool lacksDepth)
{
  return kind != RayInput::Auto ? kind : (lacksDepth ? RayInput::Depth : (isRgb ? RayInput::Colour : RayInput::Bands));
}

/** Dense arrays of one shape, in a context's memory. It needs at least one of values, depth, edges and points. */
struct RayFrame
{
  std::optional<ConstPixels> values = std::nullopt; ///< A pixel's bands are next to each other.
  int                        bands = 1;
  bool                       isColour = false; ///< The first three bands are sRGB, and any others are ignored.

  /** 2D only: the rows lie along y, or along z if y has size 1. A value that is not positive, not finite, or the
   * largest of its type is a hole. */
  std::optional<ConstPixels> depth = std::nullopt;

  /** An edge map, which is high on borders. If given, it replaces the flux (the gradient magnitude) of the values. */
  std::optional<ConstPixels> edges = std::nullopt;

  const uint8_t * mask = nullptr;

  /** In place of depth: x, y and z of each pixel, as one pinhole camera saw them, in any frame of reference. A point
   * that is not finite, or is all 0, is a hole. Of the Camera only the unit is used, and 0 stands for metres. */
  std::optional<ConstPixels> points = std::nullopt;

  /** Makes an image the values, the depth, the edges or the points, once the frame's other arrays are set. Throws if it
   * cannot be that. */
  void
  SetInput(ConstPixels pixels, int pixelBands, RayInput kind, bool isRgb, const Camera & camera);
};
} // namespace cudaseg
