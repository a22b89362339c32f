// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "ray_tracing/features/reading.h"
#include "ray_tracing/points/camera_fit.h"

/** The work on the pixels of a point cloud, for both back ends. */
namespace cudaseg::ray_tracing
{
/** Three coordinates for each pixel of a 2D image. */
struct Cloud
{
  ConstPixels     points;
  const uint8_t * mask;
  int32_t         width;
  int32_t         height;
  int32_t         bands = 3; ///< Only probing takes more, of which it reads the first three.
};

/** A box of pixels, which is cut into as many cells as there are probes. Some are empty if the box is small. */
struct ProbedBox
{
  static constexpr int32_t CellsASide = 32;
  static constexpr int32_t Cells = CellsASide * CellsASide;

  int32_t left, top, width, height;
};

template <typename T>
CUDASEG_HD bool
IsPoint(const T * p, const uint8_t * mask, int64_t pixel)
{
  return IsFinite(p[0]) && IsFinite(p[1]) && IsFinite(p[2]) && (p[0] != 0 || p[1] != 0 || p[2] != 0) &&
         (mask == nullptr || mask[pixel] != 0);
}

/** Takes the first point of a cell. */
template <typename T>
struct ProbeCell
{
  const T *       points;
  const uint8_t * mask;
  int32_t         width;
  int32_t         bands;
  ProbedBox       box;
  PointProbe *    probes;

  CUDASEG_HD void
  operator()(int64_t cell) const
  {
    const int32_t across = static_cast<int32_t>(cell) % ProbedBox::CellsASide;
    const int32_t down = static_cast<int32_t>(cell) / ProbedBox::CellsASide;
    const auto    cut = [](int32_t start, int32_t length, int32_t i) {
      return start + length * i / ProbedBox::CellsASide;
    };
    probes[cell] = { {}, -1, -1 };
    for (int32_t y = cut(box.top, box.height, down); y < cut(box.top, box.height, down + 1); ++y)
    {
      for (int32_t x = cut(box.left, box.width, across); x < cut(box.left, box.width, across + 1); ++x)
      {
        if (const int64_t pixel = int64_t{ y } * width + x; IsPoint(points + bands * pixel, mask, pixel))
        {
          const T * p = points + bands * pixel;
          probes[cell] = { { static_cast<double>(p[0]), static_cast<double>(p[1]), static_cast<double>(p[2]) }, x, y };
          return;
        }
      }
    }
  }
};

/** A point is a hole unless it lies more than `nearest` ahead. Moving a cloud takes its zeros to the camera itself. */
template <typename T>
struct DepthOfPoint
{
  const T *       points;
  const uint8_t * mask;
  double          x, y, z, offset; ///< The last row of the projection.
  double          nearest;
  float *         depth;

  CUDASEG_HD void
  operator()(int64_t pixel) const
  {
    const T *    p = points + 3 * pixel;
    const double ahead = x * p[0] + y * p[1] + z * p[2] + offset;
    const bool   isValid = IsPoint(p, mask, pixel) && ahead > nearest && ahead < std::numeric_limits<float>::max();
    depth[pixel] = isValid ? static_cast<float>(ahead) : 0;
  }
};

/** points.cu compiles these for the GPU. */
template <typename TExecutor>
struct PointSteps
{
  static void
  Probe(TExecutor executor, const Cloud & cloud, const ProbedBox & box, PointProbe * probes);

  static void
  FindDepth(TExecutor executor, const Cloud & cloud, const Projection & projection, double nearest, float * depth);
};

template <typename TExecutor>
void
PointSteps<TExecutor>::Probe(TExecutor executor, const Cloud & cloud, const ProbedBox & box, PointProbe * probes)
{
  VisitPixels(cloud.points, [&](const auto * points) {
    using Rule = ProbeCell<Pointee<decltype(points)>>;
    ForEach(executor,
            "rays: probe points",
            ProbedBox::Cells,
            Rule{ points, cloud.mask, cloud.width, cloud.bands, box, probes });
  });
}

template <typename TExecutor>
void
PointSteps<TExecutor>::FindDepth(TExecutor          executor,
                                 const Cloud &      cloud,
                                 const Projection & projection,
                                 double             nearest,
                                 float *            depth)
{
  const std::array<double, 4> & row = projection.rows[2];
  VisitPixels(cloud.points, [&](const auto * points) {
    const DepthOfPoint<Pointee<decltype(points)>> rule{ points, cloud.mask, row[0],  row[1],
                                                        row[2], row[3],     nearest, depth };
    ForEach(executor, "rays: depth of points", int64_t{ cloud.width } * cloud.height, rule);
  });
}

#ifndef __CUDACC__
extern template struct PointSteps<Gpu>;
#endif
} // namespace cudaseg::ray_tracing
