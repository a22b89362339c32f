// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/annotations.h"

namespace cudaseg::nuclei
{
/** The pixels of an annotation, a row at a time. A pixel's centre on a left or a top edge is inside, and on a right or
 * a bottom edge outside, so annotations that share an edge share no pixel and leave no gap. */
class PolygonRows
{
public:
  /** The pixels from `begin` to before `end`. */
  struct Run
  {
    int64_t begin;
    int64_t end;
  };

  /** The points must be finite. */
  PolygonRows(const std::vector<Annotation::Ring> & rings, const Box & image);

  /** A box within the image that holds all of its pixels. */
  const Box &
  Bounds() const
  {
    return m_Bounds;
  }

  /** Those in a row of the bounds, from left to right. None is empty. */
  std::vector<Run>
  RunsIn(int64_t y) const;

  bool
  Holds(int64_t x, int64_t y) const;

  /** Whether any of its pixels is in a box. */
  bool
  Meets(const Box & box) const;

  uint64_t
  CountPixels() const;

private:
  static constexpr int64_t BandRows = 64;

  struct Edge
  {
    std::array<double, 2> top;
    std::array<double, 2> bottom;
  };

  Box                              m_Bounds;
  std::vector<Edge>                m_Edges;
  std::vector<std::vector<size_t>> m_Bands; ///< For each band of rows of the bounds, the edges that cross any of them.
};
} // namespace cudaseg::nuclei
