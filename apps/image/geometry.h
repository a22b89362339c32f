// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/vector_algebra.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudaseg::app
{

inline Vector3
Difference(const Vector3 & a, const Vector3 & b)
{
  return { a[0] - b[0], a[1] - b[1], a[2] - b[2] };
}

struct LengthUnit
{
  std::string_view symbol; /**< In ASCII. */
  double           millimetres;
};

/** Reads a unit as NRRD, OME or ImageJ spell it. Any other text, such as "pixel", gives nothing. */
std::optional<LengthUnit>
ParseLengthUnit(std::string_view text);

/** Where a GeoTIFF lies on the Earth, kept as read so that a TIFF output repeats it exactly. */
struct GeoReference
{
  struct ControlPoint
  {
    double  column;
    double  row;
    Vector3 position;
  };
  std::string                          crs; /**< WKT; empty if unknown. */
  std::optional<std::array<double, 6>> transform;
  std::vector<ControlPoint>            controlPoints;
  std::vector<std::string>             rpc;       /**< Rational polynomial coefficients, each as KEY=VALUE. */
  double                               epoch = 0; /**< The year of coordinates in a dynamic CRS, or 0. */
};

/** A voxel grid with LPS axes, as in ITK. A 2D image is one slice, and its dimension is the one that its file had. */
struct Geometry : Placement
{
  std::array<std::size_t, 3> size{ 1, 1, 1 };

  bool isPlaced = false; /**< The file gives a position; PNG, for one, cannot. */
  /** If false, the file gives no distance between slices, and OpenImage takes the pixel's. */
  bool hasSliceSpacing = true;
  bool spacingIsResolution = false; /**< The spacing comes from a dots-per-inch field. */

  std::optional<LengthUnit>   unit; /**< The unit of spacing and origin, or else they are millimetres. */
  std::optional<GeoReference> geoReference;
  std::vector<char>           niftiHeader; /**< In native byte order; empty unless the file was NIfTI. */
  std::vector<char>           mrcHeader;   /**< In native byte order; empty unless the file was MRC. */

  std::size_t
  VoxelCount() const
  {
    return size[0] * size[1] * size[2];
  }

  /** Images are streamed in layers: the slices of a volume, or the rows of a single slice. */
  unsigned
  LayerAxis() const
  {
    return size[2] > 1 ? 2 : 1;
  }

  std::size_t
  LayerCount() const
  {
    return size[LayerAxis()];
  }

  std::size_t
  LayerVoxels() const
  {
    return VoxelCount() / LayerCount();
  }

  Shape
  GetShape() const
  {
    return { static_cast<std::int64_t>(size[0]),
             static_cast<std::int64_t>(size[1]),
             static_cast<std::int64_t>(size[2]) };
  }

  /** The smallest spacing among the axes that are longer than one voxel. */
  double
  FinestSpacing() const;

  /** The same grid with its lengths in millimetres. */
  Geometry
  InMillimetres() const;

  /** Sets an axis from the displacement between neighbouring voxels. */
  void
  SetStep(unsigned axis, const Vector3 & step);

  bool
  HasDefaultOrigin() const
  {
    return origin == Placement{}.origin;
  }

  bool
  HasDefaultAxes() const
  {
    return axes == Placement{}.axes;
  }

  /** The size as messages give it, such as "181 x 217 x 181". */
  std::string
  SizeText() const;
};

/** Says how two grids differ, if they do. Positions are compared only if both files give one, and to a twentieth of a
 * voxel. */
std::string
DescribeGridDifference(const Geometry & actual, const Geometry & expected);

/** Whether two grids of one size have the same spacing, origin and axes, by their numbers alone. */
bool
HaveSamePlacement(const Geometry & a, const Geometry & b);

} // namespace cudaseg::app
