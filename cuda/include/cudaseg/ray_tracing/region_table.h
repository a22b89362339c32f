// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/frame.h"
#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/shape.h"

#include <array>
#include <vector>

namespace cudaseg
{
/** The points p with normal . p + distance = 0, in metres from the camera: x is right, y down and z ahead. */
struct FittedPlane
{
  std::array<double, 3> normal; ///< It has length 1, and points towards the camera.
  double                distance;
  double                residual; ///< About the root mean square distance of the region's points from it.
};

/** The measures of a frame's regions, by label. They are the same on every back end: sizes, boxes and means are those
 * of Measurer, and the planes are summed on the host in raster order. An accessor throws for a label or band that the
 * table does not have. */
class RegionTable
{
public:
  /** Replaces the table, and keeps its memory. The arrays are the context's. Labels above `count` are left out. */
  void
  Measure(Context &        context,
          const RayFrame & frame,
          const Shape &    shape,
          const Camera &   camera,
          ConstPixels      labels,
          uint64_t         count);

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

private:
  struct Record
  {
    uint64_t             area;
    std::array<Voxel, 2> box;
  };

  const Record &
  RecordOf(uint64_t label) const;
  const double *
  DepthSumsOf(uint64_t label) const;

  void
  SumDepth(Context & context, ConstPixels depths, const Shape & shape, ConstPixels labels);

  std::vector<Record> m_Records;
  std::vector<double> m_Means;     ///< For each region, that of each band.
  std::vector<double> m_DepthSums; ///< For each region, the sum of the depths and then its PlaneMoments.
  int                 m_Bands = 0;
  bool                m_HasDepth = false;
  Camera              m_Camera;

  struct Chunk
  {
    std::vector<double> bytes;
    std::vector<double> labels;
    std::vector<double> depths;
  } m_Chunk;
};
} // namespace cudaseg
