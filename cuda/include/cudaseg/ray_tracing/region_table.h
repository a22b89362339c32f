// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/frame.h"
#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/shape.h"

#include <array>
#include <vector>

namespace cudaseg
{
/** The points p with normal . p + distance = 0. Positions are in metres, in a point cloud's own frame of reference, and
 * otherwise from the camera: x is right, y down and z ahead. */
struct FittedPlane
{
  std::array<double, 3> normal; ///< It has length 1, and points towards the camera.
  double                distance;
  double                residual;   ///< About the root mean square distance of the region's points from it.
  double                length = 0; ///< The longer side of the smallest rectangle in the plane that holds the region.
  double                width = 0;  ///< Its shorter side.
};

/** Where a region's points lie, in the same frame of reference as a FittedPlane. */
struct RegionExtent
{
  std::array<double, 3> centroid; ///< The mean of the points, of which each pixel has one.
  std::array<double, 3> least;    ///< With `most`, the corners of their bounding box.
  std::array<double, 3> most;
};

namespace ray_tracing
{
/** What the depth of a region shows. */
struct Surface
{
  double                     meanDepth;
  RegionExtent               extent;
  std::optional<FittedPlane> plane;
};
} // namespace ray_tracing

/** The measures of a frame's regions, by label. They are the same on every back end: sizes, boxes and means are those
 * of Measurer, and the planes are summed on the host in raster order. An accessor throws for a label or band that the
 * table does not have. */
class RegionTable
{
public:
  /** Replaces the table, and keeps its memory. The arrays are the context's. Labels above `count` are left out.
   * A frame with points needs their `projection`. */
  void
  Measure(Context &                         context,
          const RayFrame &                  frame,
          const Shape &                     shape,
          const Camera &                    camera,
          ConstPixels                       labels,
          uint64_t                          count,
          const std::optional<Projection> & projection = std::nullopt);

  /** Gives the regions other labels, by which they are asked for from now on. They must all differ, and come in the
   * order of the present ones. */
  void
  Relabel(const std::vector<uint64_t> & labels);

  /** The bytes that Measure takes for each region. */
  static uint64_t
  BytesPerRegion(const RayFrame & frame);

  void
  Clear()
  {
    m_Records.clear();
  }

  uint64_t
  Count() const
  {
    return m_Records.size();
  }

  /** The label in a row, which counts from 0. Labels rise with the rows, and are 1 .. Count() unless they are tracked.
   */
  uint64_t
  LabelIn(uint64_t row) const
  {
    return m_Records.at(row).label;
  }

  /** The number of bands of the values, or 1 for a frame that has only edges. */
  int
  Bands() const
  {
    return m_Bands;
  }

  bool
  HasDepth() const
  {
    return m_HasDepth;
  }

  uint64_t
  Area(uint64_t label) const;

  /** The lowest and the highest corner of the bounding box, counted from 0. */
  std::array<Voxel, 2>
  Box(uint64_t label) const;

  double
  Mean(uint64_t label, int band) const;

  /** The mean depth in metres. */
  double
  MeanDepth(uint64_t label) const;

  /** Fits a plane by least squares in inverse depth. Returns nothing if the region's pixels lie on a line. */
  std::optional<FittedPlane>
  Plane(uint64_t label) const;

  RegionExtent
  Extent(uint64_t label) const;

private:
  struct Record
  {
    uint64_t             label;
    uint64_t             index; ///< Into the means and the surfaces.
    uint64_t             area;
    std::array<Voxel, 2> box;
  };

  const Record &
  RecordOf(uint64_t label) const;
  const ray_tracing::Surface &
  SurfaceOf(uint64_t label) const;

  std::vector<Record>               m_Records;
  std::vector<double>               m_Means; ///< For each region, that of each band.
  std::vector<ray_tracing::Surface> m_Surfaces;
  int                               m_Bands = 0;
  bool                              m_HasDepth = false;
};
} // namespace cudaseg
