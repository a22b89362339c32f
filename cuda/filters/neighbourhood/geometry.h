// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/neighbourhood/neighbourhood.h"

/** Where the box around a voxel lies, for the mean, the median and convolution. */
namespace cudaseg::neighbourhood
{
/** The box that the neighbourhoods of a tile's voxels cover. `extent` is the size of one neighbourhood. */
CUDASEG_HD inline Shape
WithMargin(const Shape & tile, const Shape & extent)
{
  return { tile.nx + extent.nx - 1, tile.ny + extent.ny - 1, tile.nz + extent.nz - 1 };
}

/** Where in the input the neighbourhood of an output voxel starts. An even extent reaches further up than down. */
CUDASEG_HD inline Voxel
FirstNeighbour(const Window & window, const Voxel & at, const Shape & extent)
{
  return { window.corner.x + at.x - (extent.nx - 1) / 2,
           window.corner.y + at.y - (extent.ny - 1) / 2,
           window.corner.z + at.z - (extent.nz - 1) / 2 };
}

/** Shape::Count as a double, for a shape whose count may overflow. */
inline double
VolumeOf(const Shape & shape)
{
  return static_cast<double>(shape.nx) * static_cast<double>(shape.ny) * static_cast<double>(shape.nz);
}

constexpr int64_t
RoundUp(int64_t count, int64_t multiple)
{
  return DivideUp(count, multiple) * multiple;
}
} // namespace cudaseg::neighbourhood
