// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"

#include <algorithm>

namespace cudaseg::app
{

/** Calls `visit(first, count)` for each run of up to `layers` layers of the grid, in order. */
template <typename TVisitor>
void
ForEachSlab(const Geometry & geometry, std::size_t layers, TVisitor && visit)
{
  for (std::size_t first = 0, total = geometry.LayerCount(); first < total; first += layers)
  {
    visit(first, std::min(layers, total - first));
  }
}

/** Unlike SlicesOf, it also cuts an image that is a single column, because its file is read in layers too. */
inline Window
BoxOfLayers(const Geometry & geometry, std::size_t first, std::size_t count)
{
  const Shape shape = geometry.GetShape();
  const auto [from, depth] = std::array{ static_cast<std::int64_t>(first), static_cast<std::int64_t>(count) };
  return shape.nz > 1 ? Window{ shape, { 0, 0, from }, { shape.nx, shape.ny, depth } }
                      : Window{ shape, { 0, from }, { shape.nx, depth } };
}

/** The first layer that a box reaches into, and the number of them. */
inline std::pair<std::size_t, std::size_t>
LayersOfBox(const Window & box)
{
  return box.whole.nz > 1 ? std::pair(box.corner.z, box.size.nz) : std::pair(box.corner.y, box.size.ny);
}

} // namespace cudaseg::app
