// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/polygons/polygon.h"
#include "cudaseg/runtime/shape.h"

#include <functional>
#include <optional>
#include <string>

namespace cudaseg
{
/** From a corner of the pixel grid to a position, in GDAL's order: x = t[0] + column * t[1] + row * t[2], and y
 * likewise. */
using MapTransform = std::array<double, 6>;

inline std::array<double, 2>
Apply(const MapTransform & t, const std::array<double, 2> & point)
{
  return { t[0] + point[0] * t[1] + point[1] * t[2], t[3] + point[0] * t[4] + point[1] * t[5] };
}

/** Brings points and polygons from some coordinate reference system (CRS) into the pixels of an image. The conversion
 * between the two systems is the caller's, such as PROJ's. */
class MapProjection
{
public:
  /** Converts points. One that has no place in the other system becomes infinite or NaN. */
  using Conversion = std::function<Ring(Ring)>;

  struct Systems
  {
    Conversion toImage; ///< Both are empty if the systems are the same.
    Conversion fromImage;
    bool       isSourceInDegrees = false; ///< Longitudes that differ by 360 are then the same.
    bool       isImageInDegrees = false;
  };

  MapProjection(const MapTransform & transform, const Shape & image, Systems systems);

  /** The points in pixels. */
  Ring
  ToPixels(Ring points) const;

  /** The same for the rings of features, which are first cut off well outside the image, because its system may not
   * reach far. Throws if a point is left that has no place. `name` is what the message calls the features. */
  void
  ToPixels(std::vector<std::vector<Ring>> & features, const std::string & name) const;

private:
  std::vector<Ring>
  NearImage(const std::vector<Ring> & rings) const;

  MapTransform                         m_Transform;
  Systems                              m_Systems;
  double                               m_Middle;       ///< The x of the image's centre, in its own system.
  std::optional<std::array<double, 4>> m_Surroundings; ///< In the source's system: the least x and y, and the greatest.
};
} // namespace cudaseg
