// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/pixels.h"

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

  bool
  operator!=(const Camera & other) const
  {
    return fx != other.fx || fy != other.fy || cx != other.cx || cy != other.cy || unitsPerMetre != other.unitsPerMetre;
  }
};

/** What an image holds. */
enum class RayInput
{
  Auto,
  Bands,  ///< One or more bands, which all count alike.
  Colour, ///< sRGB, which is compared in CIELAB.
  Depth,
  Edges
};

std::ostream &
operator<<(std::ostream & stream, RayInput kind);

/** Resolves Auto to a definite kind. `lacksDepth` says that a camera is given but no separate depth image. */
inline RayInput
ResolveRayInput(RayInput kind, bool isRgb, bool lacksDepth)
{
  return kind != RayInput::Auto ? kind : (lacksDepth ? RayInput::Depth : (isRgb ? RayInput::Colour : RayInput::Bands));
}

/** Dense arrays of one shape, in a context's memory. It needs at least one of values, depth and edges. */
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

  /** Makes an image the values, the depth or the edges, once the frame's other arrays are set. Throws if it cannot be
   * that. */
  void
  SetInput(ConstPixels pixels, int pixelBands, RayInput kind, bool isRgb, const Camera & camera);
};
} // namespace cudaseg
