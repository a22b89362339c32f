// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/box.h"
#include "cudaseg/polygons/polygon.h"
#include "cudaseg/primitives/crop.h"

#include <string>

namespace cudaseg::polygons
{
/** The pixels within some rings, a row at a time. A pixel's centre on a left or a top edge is inside, and on a right or
 * a bottom edge outside, so polygons that share an edge share no pixel and leave no gap. */
class PolygonRows
{
public:
  /** The pixels from `begin` to before `end`. */
  struct Run
  {
    int64_t begin;
    int64_t end;
  };

  /** The points must be finite. An empty ring ends a part, and the parts are united. */
  PolygonRows(const std::vector<Ring> & rings, const Box & image);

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

  /** Sets its pixels in an array over a box. */
  template <typename T>
  void
  Fill(const Box & box, T value, T * pixels) const
  {
    const Box shared = box.Within(m_Bounds);
    for (int64_t y = shared.y; shared.width > 0 && y < shared.Bottom(); ++y)
    {
      T * const row = pixels + (y - box.y) * box.width;
      for (const auto & [begin, end] : RunsIn(y))
      {
        std::fill(row + std::clamp<int64_t>(begin - box.x, 0, box.width),
                  row + std::clamp<int64_t>(end - box.x, 0, box.width),
                  value);
      }
    }
  }

private:
  static constexpr int64_t BandRows = 64;

  struct Edge
  {
    std::array<double, 2> top;
    std::array<double, 2> bottom;
    size_t                part;
  };

  Box                              m_Bounds;
  std::vector<Edge>                m_Edges;
  std::vector<std::vector<size_t>> m_Bands; ///< For each band of rows of the bounds, the edges that cross any of them.
};

inline Box
BoxOf(const Window & window)
{
  return { window.corner.x, window.corner.y, window.size.nx, window.size.ny };
}

bool
AnyMeets(const std::vector<PolygonRows> & polygons, const Box & box);

/** The pixels of each feature. Throws if the image is a volume, or if no feature covers a pixel of it. `name` is what
 * messages call the features. */
std::vector<PolygonRows>
PlaceOnImage(const std::vector<std::vector<Ring>> & features, const Shape & image, const std::string & name);
} // namespace cudaseg::polygons
